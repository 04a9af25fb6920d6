# Most tests start a control plane of their own, of about 500 MiB.
THREADS ?= 4

.PHONY: demo test lint bench soak crds

# `make demo STAY=1` keeps the cluster up until you press Enter.
demo:
	@cargo build --locked --bins --examples
	@cargo run --locked --quiet --example demo -- $(if $(STAY),--stay)

test:
	cargo test --locked -- --test-threads=$(THREADS)

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets --all-features -- -D warnings

# `make bench ONLY=cluster` runs one part: cluster, kinds, releases, stream or dump.
bench:
	cargo bench --locked --features bench --bench scale -- $(ONLY)

soak:
	cargo bench --locked --features bench --bench soak

crds:
	cargo run --locked --quiet -- crds > crds/kube-ownership.yaml
	cp crds/kube-ownership.yaml charts/kube-ownership/files/crds.yaml
