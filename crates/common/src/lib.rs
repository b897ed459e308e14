//! Octet common.
