FROM python:3.11-slim

COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source \
    && useradd --system --uid 10001 --create-home epigraph \
    && install -d -o epigraph -m 700 /data

USER epigraph
WORKDIR /data
ENV EPIGRAPH_DATA=/data NUMBA_CACHE_DIR=/data/compiled PYTHONUNBUFFERED=1
RUN epigraph compile
VOLUME /data
EXPOSE 8000
CMD ["epigraph", "serve", "--host", "0.0.0.0"]
