.PHONY: dev test lint bench cmake

# The whole node on built-in chains.
dev: cmake
	cargo run --locked -- dev

# Needs no service and no outside data.
test: cmake
	cargo test --locked

lint: cmake
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --all-targets --all-features -- -D warnings

# docs/performance.md says what each benchmark measures.
bench: cmake
	cargo bench --locked

# LevelDB is built with cmake.
cmake:
	@command -v cmake >/dev/null && exit; \
	echo "LevelDB needs cmake, which is missing: installing it."; \
	[ "$$(id -u)" = 0 ] || sudo=sudo; \
	if command -v apt-get >/dev/null; then $$sudo apt-get update -qq && $$sudo apt-get install -y -qq --no-install-recommends cmake; \
	elif command -v dnf >/dev/null; then $$sudo dnf install -y cmake; \
	elif command -v brew >/dev/null; then brew install cmake; \
	else echo "Found no apt-get, dnf or brew. Install cmake, then run make again." >&2; exit 1; fi
