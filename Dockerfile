# kilnd and the kiln command. docs/operations.md says how to run the image.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache scripts/package

FROM ${BASE}
# The packages name the libraries that they need. The authorities are for an https:// shared cache.
RUN --mount=type=bind,from=build,source=/src/build/packages,target=/packages \
    apt-get update \
    && apt-get install --yes --no-install-recommends \
        /packages/kiln_*.deb /packages/kiln-server_*.deb ca-certificates \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /var/cache/kiln --shell /usr/sbin/nologin kiln \
    && install --directory --owner kiln --group kiln /var/cache/kiln /run/kiln

USER 10001:10001
# kilnd refuses the network address until it is given credentials, or --insecure.
ENV KILND_LISTEN=0.0.0.0:7400,unix:/run/kiln/kilnd.sock \
    KILND_METRICS=0.0.0.0:7401 \
    KILND_CACHE_DIR=/var/cache/kiln \
    KILN_SERVER=unix:/run/kiln/kilnd.sock
EXPOSE 7400 7401
VOLUME /var/cache/kiln
HEALTHCHECK --interval=10s --timeout=6s CMD ["kilnd", "--check-health", "unix:/run/kiln/kilnd.sock"]
ENTRYPOINT ["kilnd"]
