name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq libgl1 libgl1-mesa-dri libxcursor1 libxi6 libxinerama1 libxrandr2
      # Two tests mount a small disk of their own.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
