# docs/operating.md says how to run this.

FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends cmake
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /usr/local

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home --home-dir /var/lib/xchaind xchaind
COPY --from=build /usr/local/bin/xchaind /usr/local/bin/
USER xchaind
# The commands find xchaind.toml here, and keep their data beside it.
WORKDIR /var/lib/xchaind
VOLUME /var/lib/xchaind
EXPOSE 3006 3007
HEALTHCHECK --start-period=1m CMD ["xchaind", "status"]
ENTRYPOINT ["xchaind"]
CMD ["run"]
