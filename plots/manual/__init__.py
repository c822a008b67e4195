"""The measured figures of README.md and docs/results.md, from the recorded results. See CONTRIBUTING.md."""
