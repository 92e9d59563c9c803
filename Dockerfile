FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig*.json ./
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
ENV NODE_ENV=production
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY policies /app/policies
COPY rubrics /app/rubrics
RUN chmod +x /app/dist/cli/main.js \
  && ln -s /app/dist/cli/main.js /usr/local/bin/scoregate \
  && install -d -o 1000 -g 1000 /data
USER 1000:1000
WORKDIR /data
EXPOSE 7420
ENTRYPOINT ["scoregate"]
CMD ["serve"]
