use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Role;

const DEFAULT_MAX_TOKENS: u32 = 8192;

/// One question, before any wire encoding.
#[derive(Debug, Clone)]
pub struct Prompt {
    pub(super) role: Role,
    pub(super) system: String,
    pub(super) user: String,
    pub(super) schema: Value,
    pub(super) max_tokens: u32,
    arm: String,
    sample: u32,
}

impl Prompt {
    /// `shared` is what many calls have in common. It goes first, so that providers cache it.
    pub fn new(role: Role, shared: String, specific: String, schema: Value) -> Self {
        let system = format!(
            "[loadbearing:{}]\n{}\n\nReply with one JSON object and nothing else. It must fit this JSON Schema:\n{schema}",
            role.as_str(),
            shared.trim_end(),
        );
        Self {
            role,
            system,
            user: specific,
            schema,
            max_tokens: DEFAULT_MAX_TOKENS,
            arm: String::new(),
            sample: 0,
        }
    }

    /// Keeps apart the two sides of a comparison, even if their texts are equal. Never sent.
    pub fn arm(mut self, arm: &str) -> Self {
        arm.clone_into(&mut self.arm);
        self
    }

    /// Keeps apart repeats of one question. Never sent.
    pub fn sample(mut self, sample: u32) -> Self {
        self.sample = sample;
        self
    }

    pub fn max_tokens(mut self, max_tokens: u32) -> Self {
        self.max_tokens = max_tokens;
        self
    }

    /// The system text and the user text, as they are sent.
    pub fn parts(&self) -> [&str; 2] {
        [&self.system, &self.user]
    }

    /// Identifies the question, whoever answers it.
    pub(super) fn key(&self) -> String {
        digest(&[self.role.as_str(), &self.system, &self.user, &self.arm, &self.sample.to_string()])
    }
}

/// Marks `text` as data, between delimiters that it cannot contain.
pub fn fence(label: &str, text: &str) -> String {
    let mut hash = digest(&[text]);
    while text.contains(&hash[..8]) {
        hash = digest(&[&hash]);
    }
    let tag = &hash[..8];
    let end = if text.ends_with('\n') { "" } else { "\n" };
    format!("<<<{label} {tag}>>>\n{text}{end}<<<end {label} {tag}>>>")
}

/// SHA-256 in hex. Each part is hashed with its length, so that no two lists collide.
pub(super) fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part.as_bytes());
    }
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Bytes, not characters: scripts with several bytes a character also take more tokens.
pub(super) fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}
