ARG BUILDER=golang:1.26
FROM ${BUILDER} AS build
ENV CGO_ENABLED=0
WORKDIR /empty
WORKDIR /src
COPY go.mod go.sum ./
RUN ["go", "mod", "download"]
COPY . .
RUN ["go", "build", "-trimpath", "-gcflags=all=-dwarf=false", "-ldflags=-s -w", "-o", "/psimesh", "./cmd/psimesh"]

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# A new volume takes its owner from the folder that it is mounted on.
COPY --from=build --chown=65534:65534 /empty /credentials
COPY --from=build --chown=65534:65534 /empty /credentials/coordinator
COPY --from=build --chown=65534:65534 /empty /credentials/agent
COPY --from=build --chown=65534:65534 /empty /credentials/observer
COPY --from=build --chown=65534:65534 /empty /work
COPY --from=build /psimesh /usr/local/bin/psimesh
USER 65534:65534
WORKDIR /work
ENTRYPOINT ["psimesh"]
