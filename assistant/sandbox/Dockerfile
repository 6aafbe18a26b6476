# A sandbox image for data work:
#   docker build -t assistant-sandbox assistant/sandbox
#   export ASSISTANT_SANDBOX_IMAGE=assistant-sandbox
ARG BASE=python:3.12-slim
FROM ${BASE}
RUN python3 -m pip install --no-cache-dir ipython matplotlib openpyxl pandas
USER 65534:65534
