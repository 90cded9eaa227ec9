# From the top of the repository: docker build --file deploy/Dockerfile --tag qs .
FROM rust:1.95-slim-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:trixie-slim
COPY --from=build /source/target/release/qs-cli /usr/local/bin/
RUN install --directory --owner=65532 --group=65532 /data
USER 65532:65532
EXPOSE 27500/udp
# With no further arguments it hosts the demo. Add a game with -basedir and +map.
ENTRYPOINT ["qs-cli", "serve", "-nostdin", "-nohome", "--data", "/data", "--log-format", "json"]
