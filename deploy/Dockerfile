# From the repository's root: docker build -f deploy/Dockerfile --target server -t photofinish-server .
FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo install --locked --target-dir target --root /built --path crates/cli \
    && cargo install --locked --target-dir target --root /built --path crates/suite

# It has C, C++, Rust and Python for the jobs. Build on it to add what your suites need.
# It stays root, to make the sandbox; jobs run as nobody.
FROM rust:1.95-trixie AS runner
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap cmake git-lfs python3-dev python3-venv tini \
    && rm -rf /var/lib/apt/lists/* \
    && git lfs install --system --skip-repo
# GKE mounts NVIDIA's driver here, and leaves it to the image to look there.
ENV PATH=$PATH:/usr/local/nvidia/bin LD_LIBRARY_PATH=/usr/local/nvidia/lib64
COPY --from=build /built/bin/ /usr/local/bin/
ENTRYPOINT ["tini", "--", "photofinish"]
CMD ["runner"]

FROM debian:trixie-slim AS server
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git openssh-client postgresql-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/photofinish photofinish \
    && chmod 700 /var/lib/photofinish
COPY --from=build /built/bin/photofinish /usr/local/bin/
COPY deploy/make-secrets /usr/local/bin/
# So that each command finds the data directory by itself.
ENV XDG_DATA_HOME=/var/lib
USER 10001
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=8s --start-period=2m CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["tini", "--", "photofinish"]
CMD ["serve", "--no-runner", "--listen", "0.0.0.0:8080"]
