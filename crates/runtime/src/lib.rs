//! The library that programs built by Gangway link.
