//! What kind of file something is, and what to tell a user about one that Roomwalk does not read.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use file_format::{FileFormat, Kind};

use crate::error::{ensure, error};
use crate::{Error, Result};

const WAV_EXTENSIONS: &[&str] = &["wav", "wave", "bwf", "bw64", "rf64", "amb"];
pub const AUDIO_EXTENSIONS: &[&str] = &[
    "wav", "wave", "bwf", "bw64", "rf64", "amb", "w64", "aif", "aiff", "aifc", "caf", "flac", "mp3", "ogg", "oga",
    "m4a", "m4b", "mp4", "mov", "aac",
];
pub const MESH_EXTENSIONS: &[&str] = &["gltf", "glb", "obj", "fbx", "ply", "stl"];

pub const AUDIO_FORMATS: &str = "WAV, W64, AIFF, CAF, FLAC, MP3, Ogg Vorbis or M4A";
pub const MESH_FORMATS: &str = "glTF, OBJ, FBX, PLY or STL";

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// By its contents or its name, so that a damaged audio file is reported as one.
pub fn is_audio(path: &Path) -> bool {
    has_extension(path, AUDIO_EXTENSIONS)
        || has_unlisted_audio_mark(path)
        || format_of_contents(path).is_some_and(|format| format.kind() == Kind::Audio || is_read_as_audio(format))
}

/// By its contents alone.
pub fn holds_audio_that_is_read(path: &Path) -> bool {
    has_unlisted_audio_mark(path) || format_of_contents(path).is_some_and(is_read_as_audio)
}

fn is_read_as_audio(format: FileFormat) -> bool {
    AUDIO_EXTENSIONS.contains(&format.extension())
}

/// Marks that [`FileFormat`] does not know.
fn has_unlisted_audio_mark(path: &Path) -> bool {
    let start = first_bytes(path);
    [&b"RF64"[..], b"BW64", b"riff", b"caff", b"ID3"].iter().any(|mark| start.starts_with(mark))
}

pub fn is_mesh(path: &Path) -> bool {
    has_extension(path, MESH_EXTENSIONS)
}

pub fn is_sofa(path: &Path) -> bool {
    has_extension(path, &["sofa"])
}

/// Refuses a name that promises sound in another format than WAV.
pub fn check_wav_name(path: &Path) -> Result<()> {
    let is_sound = |format: FileFormat| matches!(format.kind(), Kind::Audio | Kind::Video);
    let is_other = !has_extension(path, WAV_EXTENSIONS)
        && (has_extension(path, AUDIO_EXTENSIONS) || is_sofa(path) || format_of_name(path).is_some_and(is_sound));
    ensure!(!is_other, Unsupported, "{}: Roomwalk writes audio as WAV only; end the name in .wav", path.display());
    Ok(())
}

/// Says what a file is, and what is read instead. The caller names the file.
pub fn unread(path: &Path) -> Error {
    if is_mesh(path) || is_sofa(path) {
        let kind = if is_mesh(path) { "a model" } else { "a SOFA file" };
        return error!(
            Unsupported,
            "this is {kind}, and sound is wanted here; `roomwalk ir` writes a room's response as WAV"
        );
    }
    // The name is more exact than the contents where it agrees with them: a WebM file is Matroska inside.
    let (of_contents, of_name) =
        (format_of_contents(path), format_of_name(path).filter(|_| !has_extension(path, AUDIO_EXTENSIONS)));
    let agrees = |named: &FileFormat| of_contents.is_none_or(|it| [named.kind(), Kind::Other].contains(&it.kind()));
    let format = of_name.filter(agrees).or(of_contents);
    let finding = match format {
        Some(FileFormat::CollaborativeDesignActivity) => "Roomwalk does not read COLLADA (.dae) files".to_owned(),
        Some(format) => format!("Roomwalk does not read {} (.{}) files here", format.name(), format.extension()),
        None => "this is no kind of file that Roomwalk reads".to_owned(),
    };
    match format.map(|format| format.kind()) {
        Some(Kind::Model) => error!(Unsupported, "{finding}; export the model as {MESH_FORMATS}"),
        Some(Kind::Audio | Kind::Video) => error!(Unsupported, "{finding}; export the sound as {AUDIO_FORMATS}"),
        Some(Kind::Archive | Kind::Compressed) => error!(Unsupported, "{finding}; unpack it first"),
        _ => error!(Unsupported, "{finding}; sound must be {AUDIO_FORMATS}, and a model {MESH_FORMATS}"),
    }
}

/// Why a file that could not be read as JSON was never meant as that, if it was not.
pub(super) fn other_than_json(path: &Path) -> Option<Error> {
    const WANTED: &str = "and no scene or room file; as a room, give it with --room or as";
    let first_letter = first_bytes(path).into_iter().find(u8::is_ascii_graphic)?;
    if is_mesh(path) {
        Some(error!(r#"this is a model, {WANTED} {{"mesh": {{"file": FILE}}}}"#))
    } else if has_extension(path, AUDIO_EXTENSIONS) || is_sofa(path) {
        Some(error!(r#"this is sound, {WANTED} {{"ir": FILE}}"#))
    } else {
        let is_meant = b"{[/".contains(&first_letter) || has_extension(path, &["json"]);
        (!is_meant || is_known_as_other_than_text(path)).then(|| unread(path))
    }
}

pub fn is_known_as_other_than_text(path: &Path) -> bool {
    format_of_contents(path).is_some_and(|format| format.kind() != Kind::Other)
}

/// None, unless it is an ordinary file: opening a named pipe would wait for ever.
fn first_bytes(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(1_024).read_to_end(&mut bytes));
    }
    bytes
}

/// `None` for text and the like, which many formats are made of. The same holds for an archive with a name of its own.
fn format_of_contents(path: &Path) -> Option<FileFormat> {
    use FileFormat::{ArbitraryBinaryData, Empty, ExtensibleMarkupLanguage, PlainText};
    let format = path.is_file().then(|| FileFormat::from_file(path).ok()).flatten()?;
    let is_wrapping = matches!(format.kind(), Kind::Archive | Kind::Compressed)
        && format_of_name(path).is_some_and(|named| named.kind() == Kind::Model);
    let is_generic = matches!(format, ArbitraryBinaryData | Empty | ExtensibleMarkupLanguage | PlainText);
    (!is_wrapping && !is_generic).then_some(format)
}

fn format_of_name(path: &Path) -> Option<FileFormat> {
    FileFormat::from_extension(&path.extension()?.to_string_lossy().to_lowercase()).first().copied()
}

#[cfg(test)]
mod tests {
    use crate::files::json;

    #[test]
    fn a_file_that_is_no_json_is_told_what_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let collada = br#"<?xml version="1.0"?><COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema"/>"#;
        let cases: [(&str, &[u8], [&str; 2]); 6] = [
            ("flat.dae", collada, ["(.dae)", "glTF"]),
            ("flat.blend", b"\x28\xB5\x2F\xFD and so on", ["Blender", "glTF"]),
            ("take.mp3", b"ID3\x04\0\0\xFF", ["sound", r#"{"ir": FILE}"#]),
            ("plan.json", b"\x89PNG\r\n\x1A\n", ["(.png)", "FLAC"]),
            ("flat.rvt", b"\x01\x02 who knows", ["no kind of file", "glTF"]),
            ("scene.txt", b"// Act 1\n{}", ["JSON has no comments", "line 1"]),
        ];
        for (name, bytes, phrases) in cases {
            let path = folder.path().join(name);
            std::fs::write(&path, bytes).unwrap();
            let message = json::read::<serde_json::Value>(&path, 1).unwrap_err().to_string();
            assert!(phrases.iter().chain([&name]).all(|phrase| message.contains(phrase)), "{message}");
        }
    }
}
