.PHONY: dev test lint bench

# The whole node on a built-in chain.
dev:
	cargo run --locked -- dev

# Needs no service and no outside data.
test:
	cargo test --locked

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --all-targets --all-features -- -D warnings

# docs/performance.md says what each benchmark measures.
bench:
	cargo bench --locked
