ARG BASE=node:22-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
COPY src src
RUN npm ci --ignore-scripts && npm run build && npm prune --omit=dev --ignore-scripts

FROM ${BASE}
COPY --from=build /app /app
USER 65532:65532
ENTRYPOINT ["node", "/app/dist/main.js"]
