//! An engine that is driven through its console.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;

use crate::running::Running;
use crate::wire::plain;

pub const PATIENCE: Duration = Duration::from_secs(15);

/// It is killed when this is dropped.
pub struct Console {
    child: Running,
    log: PathBuf,
    questions: u32,
}

/// An entity as the server last sent it.
pub struct Body {
    pub model: String,
    pub origin: Vec3,
    pub ahead: Vec3,
}

impl Console {
    /// `folder` is its base folder and its home.
    pub fn start(command: &mut Command, folder: &Path) -> Result<Self> {
        let log = folder.join("console.txt");
        let output = File::create(&log)?;
        command.envs(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(|name| (name, folder)));
        command.stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(output);
        let child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        Ok(Self { child: Running(child), log, questions: 0 })
    }

    pub fn log(&self) -> Result<String> {
        let text = fs::read(&self.log)?;
        Ok(text.split(|&byte| byte == b'\n').map(|line| format!("{}\n", plain(line))).collect())
    }

    /// Runs commands, and gives what they printed.
    pub fn ask(&mut self, commands: &str) -> Result<String> {
        self.questions += 1;
        let [begin, end] = ["begin", "end"].map(|word| format!("[{word}{}]", self.questions));
        writeln!(
            self.child.0.stdin.as_ref().context("no input")?,
            "echo {begin}; {commands}; echo {end}"
        )?;
        // It does not answer while it loads.
        let deadline = Instant::now() + 4 * PATIENCE;
        loop {
            let log = self.log()?;
            if let Some(fatal) = log.lines().find(|line| line.contains("Host_Error")) {
                bail!("{fatal}");
            } else if let Some((answer, _)) =
                log.split_once(&begin).and_then(|it| it.1.split_once(&end))
            {
                return Ok(answer.into());
            }
            ensure!(
                self.child.0.try_wait()?.is_none() && Instant::now() < deadline,
                "no answer to `{commands}`"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Looks until it finds something, or fails with `problem`.
    pub fn until<T>(
        &mut self,
        problem: &str,
        mut look: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<T> {
        let deadline = Instant::now() + 4 * PATIENCE;
        loop {
            match look(self)? {
                Some(found) => return Ok(found),
                None if Instant::now() > deadline => bail!("{problem}"),
                None => std::thread::sleep(Duration::from_millis(100)),
            }
        }
    }

    pub fn wait_for(
        &mut self,
        problem: &str,
        mut holds: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        self.until(problem, |it| Ok(holds(it)?.then_some(())))
    }

    /// Holds a key down for a moment.
    pub fn press(&mut self, key: &str, milliseconds: u64) -> Result<()> {
        ["+", "-"].into_iter().try_for_each(|sign| {
            self.ask(&format!("{sign}{key}"))?;
            std::thread::sleep(Duration::from_millis(milliseconds));
            Ok(())
        })
    }

    /// A global of the game's CSQC, or NaN while that is not loaded.
    pub fn number(&mut self, name: &str) -> Result<f32> {
        let answer = self.ask(&format!("prvm_globalget client {name}"))?;
        Ok(answer.lines().find_map(|line| line.trim().parse().ok()).unwrap_or(f32::NAN))
    }

    /// A stat, by its letter in chat. The client has no command that prints one.
    pub fn stat(&mut self, letter: char) -> Result<i32> {
        let label = format!("stat{}=", self.questions);
        self.ask(&format!("say {label}%{letter}"))?;
        self.until("its chat never came back", |it| {
            Ok(it.log()?.split_once(&label).and_then(|it| numbers(it.1).next()).map(|it| it as i32))
        })
    }

    /// An entity, and the player's predicted place, both from one frame.
    pub fn body(&mut self, number: f32) -> Result<(Body, Vec3)> {
        self.until("the client does not hold the entity", |it| {
            let answer = it.ask("entities; prvm_globalget client pmove_org")?;
            let line =
                answer.lines().find_map(|line| line.trim().strip_prefix(&format!("{number}: ")));
            let (model, rest) = line.and_then(|line| line.split_once(':')).unwrap_or_default();
            let predicted: Vec<_> =
                numbers(answer.trim().lines().last().unwrap_or_default()).collect();
            let ([_, x, y, z, _, yaw, ..], &[px, py, pz]) =
                (&numbers(rest).collect::<Vec<_>>()[..], &predicted[..])
            else {
                return Ok(None);
            };
            let ahead = glam::Vec2::from_angle(yaw.to_radians()).extend(0.0);
            Ok(Some((
                Body { model: model.trim().into(), origin: Vec3::new(*x, *y, *z), ahead },
                Vec3::new(px, py, pz),
            )))
        })
    }
}

pub fn numbers(text: &str) -> impl Iterator<Item = f32> {
    text.split(|it: char| !it.is_ascii_digit() && !"-.".contains(it))
        .filter_map(|it| it.parse().ok())
}
