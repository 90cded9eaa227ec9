// What the demo uses of the server, beyond system.qc.

#define TRUE 1
#define FALSE 0
#define MOVETYPE_NONE 0
#define CHAN_VOICE 2
#define CHAN_ITEM 3
#define ATTN_NORM 1
#define MSG_ENTITY 5

// The command that SV_RunClientCommand is to run.
float input_timelength;
vector input_angles, input_movevalues;

.float(entity to, float changed) SendEntity;
.float SendFlags;
.float() customizeentityforclient;
.float frame1time; // seconds into the sequence that `frame` names

void(vector angles) makevectors = #1;
void(entity e, vector origin) setorigin = #2;
void(entity e, vector mins, vector maxs) setsize = #4;
float() random = #7;
void(entity e, float channel, string sample, float volume, float attenuation) sound = #8;
vector(vector v) normalize = #9;
float(vector v) vlen = #12;
float(vector v) vectoyaw = #13;
entity() spawn = #14;
void(entity e) remove = #15;
entity(entity start, .string field, string match) find = #18;
string(string sample) precache_sound = #19;
void(string text, ...) bprint = #23;
void(entity player, string text, ...) sprint = #24;
string(float number) ftos = #26;
void(float style, string pattern) lightstyle = #35;
void(string text) localcmd = #46;
void(float to, float value) WriteByte = #52;
void(float to, float value) WriteShort = #54;
void(float to, float value) WriteCoord = #56;
void(float to, float value) WriteAngle = #57;
void(entity e) makestatic = #69;
void(string map) changelevel = #70;
void(entity player, string text, ...) centerprint = #73;
