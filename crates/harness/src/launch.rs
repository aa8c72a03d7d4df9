//! The launches that `GANGWAY_NOTIFY` logs.

use anyhow::{Result, ensure};

use crate::Device;

#[derive(Debug, PartialEq)]
pub(crate) struct Launch<'a> {
    pub text: &'a str,
    pub file: &'a str,
    pub line: usize,
    pub device: &'a str,
    pub gangs: u64,
    pub workers: u64,
    pub vector: u64,
}

impl<'a> Launch<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (site, fields) = text.strip_prefix("gangway: launch ")?.rsplit_once(" device=")?;
        let (file, line) = site.rsplit_once(':')?;
        let mut fields = fields.split_whitespace();
        let device = fields.next()?;
        let mut size = |name| fields.next()?.strip_prefix(name)?.parse().ok();
        let (gangs, workers, vector) = (size("gangs=")?, size("workers=")?, size("vector=")?);
        Some(Self { text, file, line: line.parse().ok()?, device, gangs, workers, vector })
    }

    /// Those in the log. There must be one, and all must be on `device`.
    pub fn all_on(device: Device, log: &'a str) -> Result<Vec<Self>> {
        let launches: Vec<_> = log.lines().filter_map(Self::parse).collect();
        ensure!(!launches.is_empty(), "no kernel was launched");
        for launch in &launches {
            ensure!(launch.device.parse() == Ok(device), "a kernel ran on the wrong device: {}", launch.text);
        }
        Ok(launches)
    }

    pub fn threads(&self) -> u64 {
        self.gangs * self.workers * self.vector
    }
}
