FROM python:3.11-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir /source \
    && rm -rf /source \
    && useradd --create-home markergraph \
    && install --directory --owner markergraph /home/markergraph/markergraph-workspace

USER markergraph
WORKDIR /home/markergraph
EXPOSE 8050
CMD ["markergraph", "serve", "--host", "0.0.0.0", "--no-browser"]
