"""What hebbflow runs on: deployment files, and launchers for its servers."""
