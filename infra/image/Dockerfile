# Build from the repository's root: docker build -f infra/image/Dockerfile .

# The full image has compilers, for platforms on which a dependency has no wheel.
FROM python:3.11.14-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY schemas schemas
COPY agents agents
COPY pipeline pipeline
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/hebbflow && /opt/hebbflow/bin/pip install -c constraints.txt .

FROM python:3.11.14-slim-bookworm
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/hebbflow hebbflow \
    && cd /var/lib/hebbflow && install -d -m 700 -o hebbflow -g hebbflow data telemetry models
COPY --from=build /opt/hebbflow /opt/hebbflow
ENV PATH=/opt/hebbflow/bin:$PATH \
    HF_HOME=/var/lib/hebbflow/models \
    XDG_CACHE_HOME=/var/lib/hebbflow/models/cache \
    HF_HUB_DISABLE_TELEMETRY=1 \
    HEBBFLOW_DATA=/var/lib/hebbflow/data \
    HEBBFLOW_TELEMETRY__FOLDER=/var/lib/hebbflow/telemetry \
    HEBBFLOW_SERVER__HOST=0.0.0.0 \
    HEBBFLOW_SERVER__KEYS_FILE=/var/lib/hebbflow/data/keys.json \
    HEBBFLOW_SERVER__METRICS_PORT=9100
USER 10001
WORKDIR /var/lib/hebbflow
# Download and convert the default model now, so that a container starts without the hub.
RUN python <<'PREFETCH'
import os

from hebbflow.models.embedders import DEFAULT, open_encoder
from hebbflow.models.embedders.transformer import BUILT_IN
from hebbflow.models.transformer.files import model_file

# The converted file is named by the time of its source, of which an image keeps only whole seconds.
os.utime(model_file(BUILT_IN[DEFAULT], ["model.safetensors"]), (0, 0))
open_encoder(DEFAULT, threads=0).encode(["ready"])
PREFETCH
EXPOSE 8080 9100
ENTRYPOINT ["hebbflow"]
CMD ["serve"]
