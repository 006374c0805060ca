name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}  # tests/compatibility runs an earlier commit
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: "17"}
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: tools
          create-args: -c conda-forge docker-compose actionlint
          init-shell: none
      - name: Install the programs that the tests run
        run: |
          echo "$MAMBA_ROOT_PREFIX/envs/tools/bin" >>"$GITHUB_PATH"
          sudo apt-get update
          sudo apt-get install --yes prometheus kcat
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: pip install -c constraints.txt -e '.[dev]'
      - name: Start the stack
        run: |
          key=$(infra/image/first-start)
          test -n "$key"
          qdrant_key=$(sed -n 's/^HEBBFLOW_QDRANT__API_KEY=//p' .env)
          echo "::add-mask::$key"
          echo "::add-mask::$qdrant_key"
          {
            echo "HEBBFLOW_TEST_COMPOSE_KEY=$key"
            echo "HEBBFLOW_TEST_QDRANT_KEY=$qdrant_key"
            echo "HEBBFLOW_TEST_QDRANT_URL=http://127.0.0.1:6333"
          } >>"$GITHUB_ENV"
      - run: pytest tests/contracts/test_vector_stores.py
      - run: pytest tests/compose -m slow
      - if: failure()
        run: docker compose logs --tail 200
      - if: always()
        run: docker compose down --volumes
