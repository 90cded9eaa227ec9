//! [`Screen`]: what CSQC asked to have drawn and played in a frame.

use std::fmt;

use glam::{Vec2, Vec3};
use qs_server::{ConsoleText, printable};

/// What CSQC asked for in the client's last frame. Places on the screen are in virtual pixels.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Screen {
    /// The text, in the order drawn. Characters that are drawn one after another make one.
    pub texts: Vec<Text>,
    /// The pictures.
    pub pictures: Vec<Picture>,
    /// The last centerprint that was left to the engine, while it lasts.
    pub centerprint: Option<String>,
    /// The entities of each scene that was rendered.
    pub scene: Vec<SceneEntity>,
    /// The first scene's view.
    pub view: Option<View>,
    /// The middle of each polygon.
    pub polygons: Vec<Vec3>,
    /// The place of each dynamic light.
    pub lights: Vec<Vec3>,
    /// The sounds that have started since the frame before, the server's among them.
    pub sounds: Vec<Sound>,
    /// Likewise the particle effects and temporary entities that CSQC has started, by name.
    pub effects: Vec<String>,
}

/// Text on the screen.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Text {
    /// As the program gave it, with any colour codes.
    pub raw: bstr::BString,
    /// Its top left corner.
    pub position: Vec2,
}

/// A picture on the screen.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Picture {
    /// Its name.
    pub name: bstr::BString,
    /// Its top left corner.
    pub position: Vec2,
    /// How large it is drawn.
    pub size: Vec2,
}

/// An entity in a scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneEntity {
    /// Its number on the server, or 0 if only the client has it.
    pub entnum: u32,
    /// CSQC's entity, unless it is an ordinary one that the engine added.
    pub entity: Option<quakec_vm::Entity>,
    /// Its model's name, if it has one.
    pub model: bstr::BString,
    /// Where it is.
    pub origin: Vec3,
    /// How it is turned.
    pub angles: Vec3,
    /// Its frame.
    pub frame: f32,
}

/// Where a scene is seen from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// The eye.
    pub origin: Vec3,
    /// The way that it looks.
    pub angles: Vec3,
}

/// A sound that has started.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sound {
    /// Its file, under `sound/`.
    pub name: String,
    /// From 0 to 1.
    pub volume: f32,
}

impl Text {
    /// As a reader sees it: without colour codes, and with Quake's letters as ordinary ones.
    pub fn plain(&self) -> String {
        plain(&self.raw)
    }
}

pub(crate) fn plain(raw: &[u8]) -> String {
    let mut text = ConsoleText::new(false);
    let lines = text.push(raw) + &text.finish();
    lines.trim_end_matches('\n').into()
}

impl Screen {
    /// The most that it notes of each kind, and the most bytes of a text or a name.
    pub const MAX: usize = 8192;

    /// Whether one of its texts, or its centerprint, has these words.
    pub fn shows(&self, words: &str) -> bool {
        self.texts
            .iter()
            .map(Text::plain)
            .chain(self.centerprint.clone())
            .any(|it| it.contains(words))
    }

    pub(crate) fn clear(&mut self) {
        let Self { texts, pictures, scene, polygons, lights, sounds, effects, .. } = self;
        _ = (texts.clear(), pictures.clear(), scene.clear(), polygons.clear(), lights.clear());
        _ = (sounds.clear(), effects.clear());
        self.view = None;
    }
}

pub(crate) fn note<T>(list: &mut Vec<T>, item: impl FnOnce() -> T) {
    if list.len() < Screen::MAX {
        list.push(item());
    }
}

pub(crate) fn cut(text: &[u8]) -> &[u8] {
    &text[..text.len().min(Screen::MAX)]
}

/// What the console's `screenshot` prints.
impl fmt::Display for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |it: Vec3| {
            format!("{} {} {}", it.x.round() + 0.0, it.y.round() + 0.0, it.z.round() + 0.0)
        };
        if let Some(View { origin, angles }) = self.view {
            writeln!(f, "view at {}, angles {}", shown(origin), shown(angles))?;
        }
        for SceneEntity { entnum, model, origin, .. } in &self.scene {
            let model = printable(model);
            writeln!(f, "entity {entnum} `{model}` at {}", shown(*origin))?;
        }
        for Picture { name, position, .. } in &self.pictures {
            let name = printable(name);
            writeln!(f, "picture `{name}` at {:.0} {:.0}", position.x, position.y)?;
        }
        for text in &self.texts {
            writeln!(
                f,
                "text {:?} at {:.0} {:.0}",
                text.plain(),
                text.position.x,
                text.position.y
            )?;
        }
        self.centerprint.iter().try_for_each(|text| writeln!(f, "centerprint {text:?}"))?;
        writeln!(f, "{} polygons, {} lights", self.polygons.len(), self.lights.len())
    }
}
