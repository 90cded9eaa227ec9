//! DarkPlaces numbers particle effects by their order in files that its client also reads.

use bstr::ByteSlice;
use quakec_vm::Result;

use crate::console::{plain_text, words};
use crate::world::World;

/// The engine's own, which come first.
const STANDARD: &str = "TE_GUNSHOT TE_GUNSHOTQUAD TE_SPIKE TE_SPIKEQUAD TE_SUPERSPIKE \
    TE_SUPERSPIKEQUAD TE_WIZSPIKE TE_KNIGHTSPIKE TE_EXPLOSION TE_EXPLOSIONQUAD TE_TAREXPLOSION \
    TE_TELEPORT TE_LAVASPLASH TE_SMALLFLASH TE_FLAMEJET EF_FLAME TE_BLOOD TE_SPARK TE_PLASMABURN \
    TE_TEI_G3 TE_TEI_SMOKE TE_TEI_BIGEXPLOSION TE_TEI_PLASMAHIT EF_STARDUST TR_ROCKET TR_GRENADE \
    TR_BLOOD TR_WIZSPIKE TR_SLIGHTBLOOD TR_KNIGHTSPIKE TR_VORESPIKE TR_NEHAHRASMOKE TR_NEXUIZPLASMA \
    TR_GLOWTRAIL SVC_PARTICLE";

impl World {
    /// Precaches every effect of `effectinfo.txt`, and then of the map's own.
    #[doc(alias = "SV_ParticleEffectIndex")]
    pub(crate) fn list_effects(&mut self) -> Result<()> {
        STANDARD.split(' ').try_for_each(|name| self.effects.add(name.as_bytes()).map(drop))?;
        for name in
            [b"effectinfo.txt".into(), [b"maps/", &self.name[..], b"_effectinfo.txt"].concat()]
        {
            let file =
                self.shared.files.read_if_present(name).map_err(|it| self.shared.log.warn(it));
            let text = plain_text(&file.ok().flatten().unwrap_or_default());
            for line in text.lines().filter(|line| line.trim_ascii_start().starts_with(b"effect")) {
                if let [key, name] = &words(line)[..]
                    && key == "effect"
                    && !name.is_empty()
                {
                    self.effects.add(name)?;
                }
            }
        }
        Ok(())
    }
}
