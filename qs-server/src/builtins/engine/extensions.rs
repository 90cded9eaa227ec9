//! The extensions that `checkextension` reports.

use bstr::ByteSlice;
use quakec_vm::{Entity, Str};

use crate::builtins::Builtins;
use crate::world::{Vm, World, cost};

pub(super) fn register(table: &mut Builtins) {
    table.add(99, "checkextension", checkextension);
}

/// The extensions whose builtins are all in `table`, each with the names of those.
pub(in crate::builtins) fn offered(
    table: &Builtins,
) -> impl Iterator<Item = (&'static str, std::str::SplitWhitespace<'static>)> {
    let complete = EXTENSIONS.iter().filter(|(_, builtins)| has_all(table, builtins));
    complete.map(|(name, builtins)| (*name, builtins.split_whitespace()))
}

pub(crate) fn offers(table: &Builtins, extension: &[u8]) -> bool {
    let known = EXTENSIONS.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name.as_bytes()));
    known.is_some_and(|(_, builtins)| has_all(table, builtins))
}

fn has_all(table: &Builtins, builtins: &str) -> bool {
    builtins.split_whitespace().all(|builtin| table.named(builtin).is_some())
}

/// An operator can hide one by setting `pr_ext_` and its name to 0.
fn checkextension(vm: &mut Vm, world: &mut World, name: Str, _player: Option<Entity>) -> bool {
    vm.spend(cost::CHORE);
    let (wanted, vars) = (vm.text(name), &world.shared.console.vars);
    let is_hidden = || {
        let switch = vars.find([b"pr_ext_", wanted.as_bytes()].concat()).map(|id| &vars[id]);
        switch.is_some_and(|switch| !switch.text().is_empty() && !switch.is_on())
    };
    offers(vm.builtins(), wanted) && !is_hidden()
}

/// Each extension whose behaviour the engine has, with the builtins that it needs. Those that only
/// change what a client draws, or that would reach the network, are left out.
const EXTENSIONS: &[(&str, &str)] = &[
    ("DP_CON_SET", ""),
    ("DP_CON_SETA", ""),
    ("DP_ENT_VIEWMODEL", ""),
    ("DP_GFX_QUAKE3MODELTAGS", "setattachment"),
    ("DP_HALFLIFE_MAP", ""),
    ("DP_HALFLIFE_MAP_CVAR", ""),
    ("DP_INPUTBUTTONS", ""),
    ("DP_MOVETYPEBOUNCEMISSILE", ""),
    ("DP_MOVETYPEFOLLOW", ""),
    ("DP_QC_ASINACOSATANATAN2TAN", "asin acos atan atan2 tan"),
    ("DP_QC_CHANGEPITCH", "changepitch"),
    ("DP_QC_COPYENTITY", "copyentity"),
    ("DP_QC_CRC16", "crc16"),
    ("DP_QC_CVAR_DEFSTRING", "cvar_defstring"),
    ("DP_QC_CVAR_STRING", "cvar_string"),
    ("DP_QC_CVAR_TYPE", "cvar_type"),
    ("DP_QC_DIGEST_SHA256", "digest_hex"),
    ("DP_QC_EDICT_NUM", "edict_num"),
    (
        "DP_QC_ENTITYDATA",
        "numentityfields entityfieldname entityfieldtype getentityfieldstring \
         putentityfieldstring",
    ),
    ("DP_QC_ETOS", "etos"),
    ("DP_QC_FINDCHAIN", "findchain"),
    ("DP_QC_FINDCHAINFLAGS", "findchainflags"),
    ("DP_QC_FINDCHAINFLOAT", "findchainfloat"),
    ("DP_QC_FINDFLAGS", "findflags"),
    ("DP_QC_FINDFLOAT", "findfloat"),
    ("DP_QC_FS_SEARCH", "search_begin search_end search_getsize search_getfilename"),
    (
        "DP_QC_GETSURFACE",
        "getsurfacenumpoints getsurfacepoint getsurfacenormal getsurfacetexture \
         getsurfacenearpoint getsurfaceclippedpoint",
    ),
    ("DP_QC_GETSURFACEPOINTATTRIBUTE", "getsurfacepointattribute"),
    ("DP_QC_GETTAGINFO", "gettagindex gettaginfo"),
    ("DP_QC_MINMAXBOUND", "min max bound"),
    ("DP_QC_MULTIPLETEMPSTRINGS", ""),
    ("DP_QC_RANDOMVEC", "randomvec"),
    ("DP_QC_SINCOSSQRTPOW", "sin cos sqrt pow"),
    ("DP_QC_SPRINTF", "sprintf"),
    ("DP_QC_STRFTIME", "strftime"),
    (
        "DP_QC_STRINGBUFFERS",
        "buf_create buf_del buf_getsize buf_copy buf_sort buf_implode bufstr_get bufstr_set \
         bufstr_add bufstr_free",
    ),
    ("DP_QC_STRINGCOLORFUNCTIONS", "strlennocol strdecolorize"),
    ("DP_QC_STRING_CASE_FUNCTIONS", "strtolower strtoupper"),
    ("DP_QC_STRREPLACE", "strreplace strireplace"),
    ("DP_QC_TOKENIZEBYSEPARATOR", "tokenizebyseparator"),
    ("DP_QC_TRACEBOX", "tracebox"),
    ("DP_QC_TRACETOSS", "tracetoss"),
    ("DP_QC_TRACE_MOVETYPE_WORLDONLY", "traceline"),
    ("DP_QC_UNLIMITEDTEMPSTRINGS", ""),
    ("DP_QC_URI_ESCAPE", "uri_escape uri_unescape"),
    ("DP_QC_VECTOANGLES_WITH_ROLL", "vectoangles"),
    ("DP_QC_VECTORVECTORS", "vectorvectors"),
    ("DP_QC_WHICHPACK", "whichpack"),
    ("DP_REGISTERCVAR", "registercvar"),
    ("DP_SOLIDCORPSE", "traceline"),
    ("DP_SV_BOTCLIENT", "spawnclient clienttype"),
    ("DP_SV_CLIENTCOLORS", "setcolor"),
    ("DP_SV_CUSTOMIZEENTITYFORCLIENT", ""),
    ("DP_SV_DRAWONLYTOCLIENT", ""),
    ("DP_SV_DROPCLIENT", "dropclient"),
    ("DP_SV_EFFECT", "effect"),
    ("DP_SV_NODRAWTOCLIENT", ""),
    ("DP_SV_POINTSOUND", "pointsound"),
    ("DP_SV_PRECACHEANYTIME", ""),
    ("DP_SV_PRINT", "print"),
    ("DP_SV_SETCOLOR", "setcolor"),
    ("DP_SV_SHUTDOWN", ""),
    ("DP_SV_SPAWNFUNC_PREFIX", ""),
    ("DP_SV_WRITEPICTURE", "WritePicture"),
    ("DP_SV_WRITEUNTERMINATEDSTRING", "WriteUnterminatedString"),
    ("DP_TE_BLOOD", "te_blood"),
    ("DP_TE_CUSTOMFLASH", "te_customflash"),
    ("DP_TE_EXPLOSIONRGB", "te_explosionrgb"),
    ("DP_TE_PARTICLECUBE", "te_particlecube"),
    ("DP_TE_PARTICLERAIN", "te_particlerain"),
    ("DP_TE_PARTICLESNOW", "te_particlesnow"),
    ("DP_TE_SMALLFLASH", "te_smallflash"),
    ("DP_TE_SPARK", "te_spark"),
    (
        "DP_TE_STANDARDEFFECTBUILTINS",
        "te_gunshot te_spike te_superspike te_explosion te_tarexplosion te_wizspike \
         te_knightspike te_lavasplash te_teleport te_lightning1 te_lightning2 te_lightning3 \
         te_explosion2 te_beam",
    ),
    ("EXT_BITSHIFT", "bitshift"),
    ("EXT_CSQC", "multicast clientstat"),
    ("EXT_CSQC_SHARED", ""),
    ("EXT_DIMENSION_GHOST", ""),
    ("EXT_DIMENSION_PHYSICS", "traceline"),
    ("EXT_DIMENSION_VISIBILITY", ""),
    ("FRIK_FILE", "stof fopen fclose fgets fputs strlen strcat substring stov strzone strunzone"),
    ("FTE_CALLTIMEOFDAY", "calltimeofday"),
    (
        "FTE_CSQC_SKELETONOBJECTS",
        "skel_create skel_build skel_get_numbones skel_get_bonename skel_get_boneparent \
         skel_find_bone skel_get_bonerel skel_get_boneabs skel_set_bone skel_premul_bone \
         skel_premul_bones skel_copybones skel_delete frameforname frameduration",
    ),
    ("FTE_ENT_UNIQUESPAWNID", ""),
    ("FTE_FORCEINFOKEY", "forceinfokey"),
    ("FTE_GFX_MODELEVENTS", "processmodelevents getnextmodelevent getmodeleventidx"),
    ("FTE_ISBACKBUFFERED", "isbackbuffered"),
    ("FTE_MEMALLOC", "memalloc memfree memcpy memfill8"),
    ("FTE_MULTIPROGS", "externcall addprogs externvalue externset"),
    ("FTE_MULTITHREADED", "sleep fork abort"),
    ("FTE_PEXT_LIGHTSTYLECOL", "lightstyle"),
    ("FTE_PEXT_VIEW2", ""),
    ("FTE_QC_BASEFRAME", "gettaginfo"),
    ("FTE_QC_CHANGELEVEL_HUB", "changelevel"),
    ("FTE_QC_CHECKCOMMAND", "checkcommand"),
    ("FTE_QC_CHECKPVS", "checkpvs"),
    ("FTE_QC_CROSSPRODUCT", "crossproduct"),
    ("FTE_QC_DIGEST_SHA1", "digest_hex"),
    ("FTE_QC_DIGEST_SHA224", "digest_hex"),
    ("FTE_QC_DIGEST_SHA384", "digest_hex"),
    ("FTE_QC_DIGEST_SHA512", "digest_hex"),
    ("FTE_QC_FILE_BINARY", "fread fwrite fseek fsize"),
    (
        "FTE_QC_HASHTABLES",
        "hash_createtab hash_destroytab hash_add hash_get hash_delete hash_getkey",
    ),
    ("FTE_QC_INFOKEY", "infokey stof"),
    ("FTE_QC_INTCONV", "stoi itos stoh htos itof ftoi"),
    ("FTE_QC_MATCHCLIENTNAME", "matchclientname"),
    ("FTE_QC_MULTICAST", "multicast"),
    ("FTE_QC_PAUSED", "setpause"),
    ("FTE_QC_PERSISTENTTEMPSTRINGS", ""),
    ("FTE_QC_STUFFCMDFLAGS", "stuffcmdflags"),
    ("FTE_QC_TRACETRIGGER", "traceline"),
    (
        "FTE_STRINGS",
        "stof strlen strcat substring stov strzone strunzone strstrofs str2chr chr2str strconv \
         infoadd infoget strncmp strcasecmp strncasecmp strpad",
    ),
    ("FTE_SV_POINTPARTICLES", "particleeffectnum pointparticles trailparticles"),
    (
        "FTE_TE_STANDARDEFFECTBUILTINS",
        "te_gunshot te_spike te_superspike te_explosion te_tarexplosion te_wizspike \
         te_knightspike te_lavasplash te_teleport te_lightning1 te_lightning2 te_lightning3 \
         te_lightningblood te_bloodqw",
    ),
    ("KRIMZON_SV_PARSECLIENTCOMMAND", "clientcommand tokenize argv"),
    ("NEH_RESTOREGAME", ""),
    ("QW_ENGINE", "infokey stof logfrag"),
    ("ZQ_QC_STRINGS", "stof strlen strcat substring stov strzone strunzone"),
];
