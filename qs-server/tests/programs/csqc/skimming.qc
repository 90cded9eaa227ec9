// Misreads what wordy.qc sends, and uses the entry points that few games do.
entity self;
float servertime, physics_mode;
void end_sys_globals;
.float entnum;
void end_sys_fields;

entity() spawn = #14;
void(string text) localcmd = #46;
float() readbyte = #360;
float() readshort = #362;

float first_servertime, updates, frames_started, scores_shown;
.float is_replacement;

void() CSQC_Init = { physics_mode = 0; };
void() StartFrame = { frames_started += 1; };
void(vector size, float shown) CSQC_DrawScores = { scores_shown = shown; };
void(float number) CSQC_Ent_Spawn = { self = spawn(); };

void(float is_new) CSQC_Ent_Update = {
	readbyte();
	if (is_new) {
		first_servertime = servertime;
		self = spawn();
		self.is_replacement = 1;
	} else
		updates += self.is_replacement;
};

void() CSQC_Parse_Event = { readbyte(); };

float() CSQC_Parse_TempEntity = {
	local float kind;
	kind = readbyte();
	readshort();
	if (kind == 102)
		readbyte();
	return 1;
};

float(string line) CSQC_ConsoleCommand = {
	local float count;
	if (line != "again")
		return 0;
	localcmd("again\n");
	for (count = 0; count < 10000; count++);
	return 1;
};
