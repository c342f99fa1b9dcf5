# From the repository's root: docker build -f deploy/Dockerfile -t glassboard .
FROM python:3.15-slim AS build
ENV PATH=/opt/glassboard/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements.txt .
# PyTorch's CPU build comes first, or pip would bring gigabytes of GPU libraries.
# hadolint ignore=DL3013
RUN python -m venv /opt/glassboard \
    && pip install --index-url https://download.pytorch.org/whl/cpu "$(grep ^torch requirements.txt)" \
    && pip install -r requirements.txt
COPY . .
RUN pip install --no-deps .

FROM python:3.15-slim
COPY --from=build /opt/glassboard /opt/glassboard
RUN useradd --create-home --uid 10001 glassboard \
    && install -d -o glassboard -g glassboard /models /cache /shared
USER 10001:10001
WORKDIR /home/glassboard
ENV PATH=/opt/glassboard/bin:$PATH \
    HF_HOME=/models \
    GLASSBOARD_CACHE=/cache \
    NUMBA_CACHE_DIR=/cache/numba
# The lessons to prepare, separated by spaces. With none, all of them.
ARG LESSONS=""
# hadolint ignore=SC2086
RUN glassboard prepare $LESSONS
EXPOSE 8501
COPY deploy/health.py /opt/health.py
HEALTHCHECK --interval=15s --start-period=30s CMD ["python", "/opt/health.py"]
CMD ["glassboard", "--host", "0.0.0.0", "--port", "8501", "--no-browser"]
