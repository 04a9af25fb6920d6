FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN make release

FROM scratch
# For a kubeconfig that names no CA of its own.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /source/target/release/kube-ownership /kube-ownership
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/kube-ownership"]
CMD ["run", "--listen=:8080"]
