# From the project's root:
#   docker build -f docker/Dockerfile -t picodex .
#   docker build -f docker/Dockerfile -t picodex:gpu --build-arg DEVICE=gpu .
# The GPU image needs no CUDA base: torch and faiss-gpu bring their libraries, and the host gives the driver,
# which must be of release 580 or later.

FROM python:3.11-slim-bookworm AS build
ARG DEVICE=cpu
ARG TORCH_CPU_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE CREDITS.md ./
COPY docker/install docker/install
COPY picodex picodex
RUN docker/install "$DEVICE" /opt/picodex

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home --home-dir /data picodex
COPY --from=build /opt/picodex /opt/picodex
COPY docker/nightly /usr/local/bin/nightly
ENV PATH=/opt/picodex/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
ENV HOME=/data
WORKDIR /data
VOLUME /data
ENTRYPOINT ["picodex"]
CMD ["--help"]
