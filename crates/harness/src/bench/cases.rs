//! The list in `cases.txt`, whose header gives its format.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::{Device, Language};

#[derive(Clone, Debug)]
pub struct Case {
    pub(super) name: String,
    pub(super) source: PathBuf,
    pub(super) language: Language,
    pub(super) flags: Vec<String>,
    /// It is built with a bare `kernels` in place of its loop directives.
    pub(super) is_bare: bool,
    /// It is built from its OpenMP directives.
    pub(super) is_openmp: bool,
    /// The version in the CUDA baseline that does what the program asks for, in the plain way.
    pub(super) plain: String,
    pub(super) small: Vec<String>,
    gpu: Vec<String>,
    cpu: Vec<String>,
    /// On the command line.
    given: Option<Vec<String>>,
}

/// The cases that `requests` name, or all. A request is `NAME`, or `NAME:ARGUMENT,...` for other arguments.
pub fn select(bench: &Path, requests: &[String]) -> Result<Vec<Case>> {
    let list = bench.join("cases.txt");
    let text = std::fs::read_to_string(&list).with_context(|| format!("cannot read {}", list.display()))?;
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let all =
        lines.map(|line| Case::parse(line).with_context(|| format!("in `{line}`"))).collect::<Result<Vec<_>>>()?;
    if requests.is_empty() {
        return Ok(all);
    }
    let find = |request: &String| {
        let (name, given) = request.split_once(':').map_or((&request[..], None), |(name, rest)| (name, Some(rest)));
        let Some(case) = all.iter().find(|case| case.name == name) else {
            let known: Vec<_> = all.iter().map(|case| case.name.as_str()).collect();
            bail!("there is no case `{name}`, only {}", known.join(", "));
        };
        Ok(Case { given: given.map(split_arguments), ..case.clone() })
    };
    requests.iter().map(find).collect()
}

fn split_arguments(list: &str) -> Vec<String> {
    list.split(',').map(String::from).collect()
}

impl Case {
    fn parse(line: &str) -> Result<Self> {
        let [name, source, options @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("a case has a name and a source");
        };
        let mut case = Self {
            name: (*name).into(),
            source: source.into(),
            language: Language::of(source.as_ref()).context("the source is in no known language")?,
            flags: Vec::new(),
            is_bare: false,
            is_openmp: false,
            plain: "plain".into(),
            small: Vec::new(),
            gpu: Vec::new(),
            cpu: Vec::new(),
            given: None,
        };
        for option in options {
            match option.split_once('=') {
                _ if option.starts_with('-') => case.flags.push((*option).into()),
                None if *option == "kernels" => case.is_bare = true,
                None if *option == "openmp" => case.is_openmp = true,
                Some(("plain", version)) => case.plain = version.into(),
                Some(("small", list)) => case.small = split_arguments(list),
                Some(("gpu", list)) => case.gpu = split_arguments(list),
                Some(("cpu", list)) => case.cpu = split_arguments(list),
                _ => bail!("there is no option `{option}`"),
            }
        }
        ensure!(!case.small.is_empty(), "a case needs `small=`");
        Ok(case)
    }

    pub(super) fn cuda_source(&self) -> PathBuf {
        self.source.with_file_name("baseline.cu")
    }

    pub(super) fn arguments(&self, device: Device, small: bool) -> &[String] {
        self.given.as_ref().unwrap_or(match device {
            Device::Nvidia if !small => &self.gpu,
            Device::Multicore if !small => &self.cpu,
            _ => &self.small,
        })
    }
}
