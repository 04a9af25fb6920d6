# Most tests start a control plane of their own, of about 500 MiB.
THREADS ?= 4

.PHONY: demo release test lint bench soak deletions crds

# `make demo STAY=1` keeps the cluster up until you press Enter.
demo:
	@cargo build --locked --bins --examples
	@cargo run --locked --quiet --example demo -- $(if $(STAY),--stay)

# On Linux the binary is static, so it runs in an empty image.
release:
	cargo rustc --release --locked --bin kube-ownership -- $(if $(filter Linux,$(shell uname)),-Ctarget-feature=+crt-static)

test:
	cargo test --locked -- --test-threads=$(THREADS)

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets --all-features -- -D warnings

# `make bench ONLY=cluster` runs one part: cluster, guard, configmaps, kinds, releases, growth, stream or dump.
bench:
	cargo bench --locked --features bench --bench scale -- $(ONLY)

soak:
	cargo bench --locked --features bench --bench soak

# Over 200 real deletions, each against its prediction. `SEEDS=25..26` repeats one estate.
deletions:
	KUBE_OWNERSHIP_TEST_SEEDS=$(or $(SEEDS),0..48) cargo test --locked --test it differential -- --nocapture

crds:
	cargo run --locked --quiet -- crds > crds/kube-ownership.yaml
	cp crds/kube-ownership.yaml charts/kube-ownership/files/crds.yaml
