FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/game . && mkdir /out/empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /out/empty /data
COPY --from=build --chown=65532:65532 /out/empty /tmp
COPY --from=build /out/game /starter
USER 65532:65532
ENV ORRERY_ADDR=:7777 ORRERY_DATA=/data
VOLUME /data
EXPOSE 7777/tcp 7777/udp
ENTRYPOINT ["/starter"]
