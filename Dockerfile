FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin kube-ownership

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/kube-ownership /kube-ownership
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/kube-ownership"]
CMD ["run", "--listen=:8080"]
