# Most tests start a control plane of their own, of about 500 MiB.
THREADS ?= 4

.PHONY: demo release check test lint bench soak deletions merges flux crds

# What `deletions` and `merges` deploy with: argocd, flux and mixed. The last two need FLUX_DIR; see docs/testing.md.
TOOLS ?= $(if $(FLUX_DIR),argocd$(COMMA)flux$(COMMA)mixed,argocd)
COMMA := ,
SEEDED = KUBE_OWNERSHIP_TEST_TOOLS=$(TOOLS) KUBE_OWNERSHIP_TEST_SEEDS=$(or $(SEEDS),$(1)) cargo test --locked --test it -- --nocapture

# `make demo STAY=1` keeps the cluster up until you press Enter.
demo:
	@cargo build --locked --bins --examples
	@cargo run --locked --quiet --example demo -- $(if $(STAY),--stay)

# On Linux the binary is static, so it runs in an empty image.
release:
	cargo rustc --release --locked --bin kube-ownership -- $(if $(filter Linux,$(shell uname)),-Ctarget-feature=+crt-static)

# The lints, and every test that needs no cluster or browser. The property tests try fewer cases.
# With no control plane to hold in memory, more tests run at once.
check: lint
	PROPTEST_CASES=32 cargo test --locked --lib -- --quiet
	KUBE_OWNERSHIP_TEST_NO_CLUSTER=1 cargo test --locked --test it -- --quiet --test-threads=8 $$(cat tests/it/without-a-cluster.txt)

test:
	cargo test --locked -- --test-threads=$(THREADS)

lint: node_modules
	cargo fmt --check
	cargo clippy --locked --all-targets --all-features -- -D warnings
	npm run --silent lint

node_modules: package-lock.json
	npm ci --silent
	touch node_modules

# `make bench ONLY=cluster` runs one part: cluster, guard, bursts, plan, git, page, configmaps, kinds, releases, growth, shapes, limits, stream or dump.
bench:
	cargo bench --locked --features bench --bench scale -- $(ONLY)

soak:
	cargo bench --locked --features bench --bench soak

# Over 200 real deletions, each against its prediction. `SEEDS=25..26` repeats one estate.
deletions:
ifneq (,$(findstring argocd,$(TOOLS)))
	$(call SEEDED,0..48) deletions::differential
endif
ifneq (argocd,$(TOOLS))
	$(call SEEDED,0..28) merges::deletions --ignored
endif

# Over 150 real merges, each against its plan.
merges:
	$(call SEEDED,0..70) merges::differential

# The guard, `risks` and `handover` against Flux's controllers.
flux:
	cargo test --locked --test it -- --ignored --test-threads=$(THREADS) real_flux

crds:
	cargo run --locked --quiet -- crds > crds/kube-ownership.yaml
	cp crds/kube-ownership.yaml charts/kube-ownership/files/crds.yaml
