# docker build -t hblite .
# docker run --rm -p 127.0.0.1:2181:2181 -p 127.0.0.1:16020:16020 \
#   -p 127.0.0.1:9090:9090 -p 127.0.0.1:16010:16010 hblite
#
# Clients learn the RPC address from the server. With 16020 published as 26020, add the arguments
#   --memory --advertise localhost:26020
FROM debian:bookworm-slim AS build
WORKDIR /hblite
COPY . .
# The slim image leaves out /usr/share/doc, but for the copyright files that the notices are made of.
RUN scripts/package command

FROM debian:bookworm-slim
COPY --from=build /hblite/dist/hblite /usr/local/bin/
COPY --from=build /hblite/LICENSE /hblite/dist/NOTICES.txt /usr/share/doc/hblite/
RUN install -d -o nobody /data
USER nobody
EXPOSE 2181 16020 9090 16010
ENTRYPOINT ["hblite", "serve", "--bind", "0.0.0.0", "--allow-unauthenticated", \
  "--advertise", "localhost"]
CMD ["--memory"]
