//! The WebAssembly entry of the npm package.
