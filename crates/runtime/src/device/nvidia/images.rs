//! Choosing a module's code for one GPU.

use std::cmp::Reverse;

use gangway_cuda::Nvrtc;

use crate::device::Kind;
use crate::error::{Error, Result};
use crate::program::{Image, Module, Text};

/// Tries the cubins that suit, then the PTX, then what NVRTC makes of the text here. A driver refuses images from a
/// newer CUDA than its own, so a refusal only moves on to the next.
pub fn load_best<T>(module: Module, capability: u32, load: impl Fn(&[u8]) -> Result<T>) -> Result<T> {
    let file = module.source();
    let (text, options) =
        module.cuda().ok_or_else(|| Error::NotBuiltFor { what: file.to_string(), kind: Kind::Nvidia })?;
    let mut reasons = Vec::new();
    if let Some(loaded) = load_first(module.images(), capability, &load, &mut reasons)? {
        return Ok(loaded);
    }
    match compile(text, options, file, capability) {
        Ok((target, compiled)) => {
            let image = |is_ptx, bytes| Image { capability: target, is_ptx, bytes };
            let images = vec![image(false, &compiled.cubin), image(true, &compiled.ptx)];
            if let Some(loaded) = load_first(images, capability, &load, &mut reasons)? {
                return Ok(loaded);
            }
        }
        Err(reason) => reasons.push(reason),
    }
    reasons.dedup();
    Err(Error::NoImage { file, capability, reason: reasons.join("; ") })
}

fn load_first<T>(
    images: Vec<Image>,
    capability: u32,
    load: impl Fn(&[u8]) -> Result<T>,
    refusals: &mut Vec<String>,
) -> Result<Option<T>> {
    for image in best_first(images, capability) {
        match load(image.bytes) {
            Err(Error::Cuda { call, .. }) if call.refuses_image() => refusals.push(call.to_string()),
            result => return result.map(Some),
        }
    }
    Ok(None)
}

/// A cubin runs on later GPUs of its own major version, and PTX on all later ones.
fn best_first(mut images: Vec<Image>, capability: u32) -> Vec<Image> {
    images.retain(|image| image.capability <= capability && (image.is_ptx || image.capability / 10 == capability / 10));
    images.sort_by_key(|image| (image.is_ptx, Reverse(image.capability)));
    images
}

/// Also gives the capability that it compiled for.
fn compile(
    text: Text,
    options: Text,
    file: Text,
    capability: u32,
) -> std::result::Result<(u32, gangway_cuda::Compiled), String> {
    let nvrtc = Nvrtc::load().map_err(|missing| missing.to_string())?;
    let target = nvrtc.capabilities().into_iter().filter(|&supported| supported <= capability).max();
    let target = target.ok_or_else(|| format!("NVRTC {} does not compile for a GPU so old", nvrtc.version()))?;
    let options = options.to_string();
    let options: Vec<_> = options.split_whitespace().collect();
    let compiled = nvrtc.compile(&text.to_string(), &file.to_string(), target, &options);
    Ok((target, compiled.map_err(|error| error.to_string())?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cubins_of_the_same_major_version_come_before_ptx() {
        let order = |gpu| {
            let built = [(75, true), (80, false), (86, false), (90, false), (90, true)];
            let images = built.map(|(capability, is_ptx)| Image { capability, is_ptx, bytes: &[] });
            best_first(images.into(), gpu).iter().map(|image| (image.capability, image.is_ptx)).collect::<Vec<_>>()
        };
        assert_eq!(order(89), [(86, false), (80, false), (75, true)]);
        assert_eq!(order(120), [(90, true), (75, true)]);
        assert_eq!(order(70), []);
    }
}
