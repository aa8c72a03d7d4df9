//! The IR that an object carries to the link, in a section of its own.
//!
//! The linker joins the sections of just those objects and archive members that the program uses. Each object gives
//! three strings that end in a zero byte: [`STAMP`], the fields of [`Carried`] as a response file, and the IR's text.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use gangway_linker::Needs;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache};

use crate::error::{Error, OnPath, Result};
use crate::response_file;

const SECTION: &str = ".gangway_ir";
const STAMP: &str = concat!("Gangway IR ", env!("CARGO_PKG_VERSION"));

/// An object with unfinished code refers to this symbol, which only our link defines. Plain GCC names it and fails.
pub const LINK_MARKER: &str = "this_object_must_be_linked_by_gwcc_or_gwfc";

#[derive(Debug, PartialEq, Eq)]
pub struct Carried {
    pub source: PathBuf,
    pub unit: String,
    /// What the file was compiled for.
    pub flags: Vec<OsString>,
    /// Whether it has launchers that wait for the routines of other files.
    pub is_open: bool,
    /// The symbols of the routines that other files may call.
    pub exports: Vec<String>,
    pub ir: String,
}

impl Carried {
    /// C that holds the IR, and a weak stand-in for each open launcher, so that a first link can succeed.
    pub fn c_text(&self, needs: &Needs) -> String {
        let attributes = format!("used, retain, aligned(1), section(\"{SECTION}\")");
        let literal = string_literal(&self.encode());
        let mut text = format!("__attribute__(({attributes})) static const char gangway_carried[] =\n{literal};\n");
        for launcher in &needs.launchers {
            let attributes = "weak, visibility(\"hidden\")";
            let _ = writeln!(text, "__attribute__(({attributes})) void {launcher}(void) {{ __builtin_trap(); }}");
        }
        if self.is_open {
            // An undefined symbol draws its definition out of an archive, and is no error if nothing uses it.
            let wanted: String = needs.routines.iter().map(|symbol| format!(".globl \"{symbol}\"\n")).collect();
            let marker =
                format!(".hidden {LINK_MARKER}\n.pushsection .gangway_open,\"R\"\n.quad {LINK_MARKER}\n.popsection");
            let _ = writeln!(text, "__asm__({});", string_literal((wanted + &marker).as_bytes()));
        }
        text
    }

    fn encode(&self) -> Vec<u8> {
        let state = if self.is_open { "open" } else { "closed" };
        let fields =
            [self.source.clone().into(), self.unit.clone().into(), state.into(), self.exports.join(" ").into()];
        let fields = response_file::join(&[&fields[..], &self.flags].concat());
        [STAMP.as_bytes(), &fields, self.ir.as_bytes(), b""].join(&0)
    }

    fn decode(stamp: &[u8], fields: &[u8], ir: &[u8]) -> Result<Self> {
        match &response_file::split(fields)[..] {
            [source, unit, state, exports, flags @ ..] if stamp == STAMP.as_bytes() => Ok(Self {
                source: source.into(),
                unit: unit.to_string_lossy().into_owned(),
                flags: flags.to_vec(),
                is_open: state == "open",
                exports: exports.to_string_lossy().split_whitespace().map(str::to_owned).collect(),
                ir: String::from_utf8_lossy(ir).into_owned(),
            }),
            other => Err(stale(Path::new(other.first().map_or("a file".as_ref(), OsString::as_os_str)))),
        }
    }
}

pub fn stale(source: &Path) -> Error {
    Error::Message(format!("the object of {} is from another version of Gangway: rebuild it", source.display()))
}

fn string_literal(bytes: &[u8]) -> String {
    let mut text = String::from("\"");
    for &byte in bytes {
        match byte {
            b'\n' => text.push_str("\\n\"\n\""),
            b' '..=b'~' if !b"\"\\?".contains(&byte) => text.push(byte.into()),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    text + "\""
}

/// What the objects of a linked program carry. Nothing, if it is no ELF file.
pub fn read(program: &Path) -> Result<Vec<Carried>> {
    if !program.is_file() {
        return Ok(vec![]);
    }
    let cache = ReadCache::new(File::open(program).on("read", program)?);
    let section = object::File::parse(&cache).ok().and_then(|file| file.section_by_name(SECTION)?.data().ok());
    decode_all(section.unwrap_or_default())
}

fn decode_all(section: &[u8]) -> Result<Vec<Carried>> {
    // The linker may pad between objects.
    let strings: Vec<_> = section.split(|&byte| byte == 0).filter(|string| !string.is_empty()).collect();
    let string = |strings: &[_], index: usize| strings.get(index).copied().unwrap_or_default();
    strings.chunks(3).map(|three| Carried::decode(three[0], string(three, 1), string(three, 2))).collect()
}

/// The symbols that an object defines for other objects, and that none of those can replace.
pub fn global_definitions(path: &Path) -> Result<HashSet<String>> {
    let bytes = fs::read(path).on("read", path)?;
    let file = object::File::parse(&*bytes).map_err(std::io::Error::other).on("read", path)?;
    let symbols = file.symbols().filter(|symbol| symbol.is_definition() && symbol.is_global() && !symbol.is_weak());
    Ok(symbols.filter_map(|symbol| Some(symbol.name().ok()?.to_owned())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(source: &str, exports: &[&str]) -> Carried {
        let (flags, exports) = (vec!["-acc=emu".into()], exports.iter().map(|&name| name.into()).collect());
        Carried { source: source.into(), unit: "1f".into(), flags, is_open: true, exports, ir: "source\n".into() }
    }

    #[test]
    fn the_joined_sections_give_back_each_object() {
        let objects = [sample("a \"b\".c", &[]), sample("é.f90", &["f_", "g_"])];
        assert_eq!(decode_all(&[objects[0].encode(), vec![0; 5], objects[1].encode()].concat()).unwrap(), objects);
    }

    #[test]
    fn another_version_must_be_rebuilt() {
        let other = [b"Old ", &sample("gas.f90", &[]).encode()[..]].concat();
        let message = decode_all(&other).unwrap_err().to_string();
        assert_eq!(message, "the object of gas.f90 is from another version of Gangway: rebuild it");
    }
}
