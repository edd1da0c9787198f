name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  wheel:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install uv==0.14.0
      - name: Check that the tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(uv version --short)"
      - name: Build the source archive, the wheel from it, and their pins
        run: |
          uv build --build-constraints requirements.txt
          uv pip compile pyproject.toml --quiet --constraints requirements.txt --universal --python-version 3.11 \
            --no-header --no-annotate --output-file dist/requirements.txt
          (cd dist && sha256sum -- *.whl *.tar.gz requirements.txt > SHA256SUMS)
      - name: Install the wheel as a user would, and look for its app
        env:
          SOULCHAIN_HOME: ${{ runner.temp }}/home
          SOULCHAIN_KEYSTORE: file
          SOULCHAIN_DISCOVERY: none
        run: |
          python -m venv "$RUNNER_TEMP/trial"
          "$RUNNER_TEMP/trial/bin/pip" install --quiet --no-deps -r dist/requirements.txt dist/*.whl
          "$RUNNER_TEMP/trial/bin/soulchain" init "$RUNNER_TEMP/soul" > /dev/null
          "$RUNNER_TEMP/trial/bin/soulchain" pair --local --json | grep '"has_app": true'
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/

  container:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build --tag soulchain --file Containerfile .
      - run: docker run --rm --network none soulchain --version

  publish:
    needs: [ci, wheel, container]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes "CHANGELOG.md says what has changed, and how to upgrade."
