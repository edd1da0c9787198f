# A node with no folder, which joins by itself at its first start (docs/guides/home-server.md).
FROM python:3.13-slim AS build

# What the companion needs for its models. A container cannot install extras later.
ARG EXTRAS=openai,anthropic
WORKDIR /src
COPY . .
# uv, unlike pip, follows the override in pyproject.toml that spares us a compiler. The build fetches its own Node.js.
RUN python -m venv /opt/uv \
    && /opt/uv/bin/pip install --quiet --no-cache-dir uv==0.14.0 \
    && python -m venv --without-pip /opt/soulchain \
    && cat requirements.txt requirements/*.txt > /opt/uv/pins.txt \
    && /opt/uv/bin/uv pip install --quiet --no-cache --compile-bytecode --python /opt/soulchain \
        --constraints /opt/uv/pins.txt --build-constraints /opt/uv/pins.txt ".[$EXTRAS]"

FROM python:3.13-slim

COPY --from=build /opt/soulchain /opt/soulchain
RUN useradd --uid 10001 --home-dir /data --no-create-home soulchain \
    && install -d -o soulchain -m 700 /data

ENV PATH=/opt/soulchain/bin:$PATH \
    SOULCHAIN_HOME=/data \
    SOULCHAIN_KEYSTORE=file \
    SOULCHAIN_TOKEN_FILE=/run/secrets/soulchain-token \
    SOULCHAIN_HEALTH_PORT=9464
USER soulchain
WORKDIR /data
VOLUME /data
EXPOSE 4001/tcp
HEALTHCHECK CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['SOULCHAIN_HEALTH_PORT'])); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["soulchain"]
CMD ["start", "--listen", "/ip4/0.0.0.0/tcp/4001"]
