# From the root of the checkout: docker build -f infra/docker/Dockerfile -t mosa .
FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build

FROM node:24-bookworm-slim
# For `mosa server`, which runs a Redis of its own.
RUN apt-get update \
  && apt-get install -y --no-install-recommends redis-server \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /data \
  && ln -s /opt/mosa/dist/mosa.js /usr/local/bin/mosa
COPY --from=build /src/dist /opt/mosa/dist
COPY --from=build /src/docs/examples /opt/mosa/docs/examples
USER node
ENV MOSA_DATA=/data MOSA_LISTEN=0.0.0.0:8470
EXPOSE 8470
ENTRYPOINT ["mosa"]
CMD ["server"]
