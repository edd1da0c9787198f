# A node with no folder, which joins by itself at its first start (docs/guides/home-server.md).
FROM python:3.11-slim

WORKDIR /src
COPY requirements.txt ./
# The pins are complete. Without --no-deps, pip would insist on a fastecdsa that needs a C compiler.
RUN python -m venv /opt/soulchain && /opt/soulchain/bin/pip install --no-cache-dir --no-deps -r requirements.txt
COPY pyproject.toml README.md ./
COPY soulchain soulchain
COPY protocol protocol
COPY crdt crdt
RUN /opt/soulchain/bin/pip install --no-cache-dir --no-deps . \
    && useradd --uid 10001 --home-dir /data --no-create-home soulchain \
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
