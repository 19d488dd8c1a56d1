# From the root of the repository: docker build -f deploy/Dockerfile -t scoreline .
FROM golang:1.26-bookworm AS build
# go.mod may name a later patch release than the image has.
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /scoreline ./cmd/scoreline

# One image serves every role: a lab's jobs name the compiler of the command that published the lab.
FROM debian:bookworm-slim
RUN mkdir -p /usr/share/man/man1 \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        bubblewrap ca-certificates curl \
        binutils clang cmake g++ gcc git libc6-dev libclang-rt-dev make patch \
        default-jdk-headless fp-compiler maven php-cli python3 python3-pytest \
        gdb valgrind \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data scoreline \
    && install -d -o scoreline -g scoreline -m 0700 /data /blobs
COPY --from=build /scoreline /usr/local/bin/scoreline

# As an ordinary user, bubblewrap works in a user namespace and needs no capability.
# The container must still let it make namespaces and mount /proc: see docs/cluster.md.
USER 10001:10001
ENV SCORELINE_DATA=/data
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["scoreline"]
CMD ["--help"]
