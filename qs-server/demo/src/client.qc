// The demo's CSQC, `csprogs.dat`: it reads what `send_entity` writes, predicts its player, and draws.

// As in `network.qc`.
#define SEND_KIND 1   // a byte
#define SEND_ORIGIN 2 // three coordinates
#define SEND_YAW 4    // an angle
#define SEND_EMBERS 8 // a short

#define KIND_WISP 2
#define KIND_GHOST 3
#define KIND_EMBER 4

#define MASK_ENGINE 1
#define VF_ORIGIN 11
#define PREDRAW_AUTOADD 0

// What the client sets and reads.
entity self;
float player_localentnum, clientcommandframe, servercommandframe, input_timelength;
vector input_angles, input_movevalues, v_forward, v_right, v_up;
void end_sys_globals;
.float entnum, drawmask;
.vector origin, angles;
.float() predraw;
void end_sys_fields;

void(vector angles) makevectors = #1;
void(entity e) remove = #15;
string(float number) ftos = #26;
string(string text, ...) strcat = #115;
void() clearscene = #300;
void(float mask) addentities = #301;
void(float property, vector value) setproperty = #303;
void() renderscene = #304;
void(string texture) R_BeginPolygon = #306;
void(vector place, vector in_texture, vector colour, float alpha) R_PolygonVertex = #307;
void() R_EndPolygon = #308;
void(vector place, string text, vector size, vector colour, float alpha, float flags) drawstring = #326;
float(float command) getinputstate = #345;
float() readbyte = #360;
float() readshort = #362;
float() readcoord = #364;
float() readangle = #365;

.float kind, embers;
.vector known_origin; // where the server last said that it is
entity player;
float known_command, is_steering;

// A diamond that faces the eye. The demo has no models.
float() draw_thing =
{
	local vector colour;

	if (self == player)
		return PREDRAW_AUTOADD;
	colour = '0.3 0.9 0.3';
	if (self.kind == KIND_WISP)
		colour = '0.3 0.6 1';
	if (self.kind == KIND_GHOST)
		colour = '1 1 1';
	if (self.kind == KIND_EMBER)
		colour = '1 0.5 0';
	R_BeginPolygon("");
	R_PolygonVertex(self.origin + v_up * 16, '0 0 0', colour, 1);
	R_PolygonVertex(self.origin + v_right * 10, '0 0 0', colour, 1);
	R_PolygonVertex(self.origin - v_up * 16, '0 0 0', colour, 1);
	R_PolygonVertex(self.origin - v_right * 10, '0 0 0', colour, 1);
	R_EndPolygon();
	return PREDRAW_AUTOADD;
};

// The mirror of `send_entity`: a read of the same type for each write, in the same order.
void(float is_new) CSQC_Ent_Update =
{
	local float changed;

	changed = readbyte();
	if (changed & SEND_KIND)
		self.kind = readbyte();
	if (changed & SEND_ORIGIN)
	{
		self.known_origin_x = readcoord();
		self.known_origin_y = readcoord();
		self.known_origin_z = readcoord();
	}
	if (changed & SEND_YAW)
		self.angles_y = readangle();
	if (changed & SEND_EMBERS)
		self.embers = readshort();

	self.origin = self.known_origin;
	self.drawmask = MASK_ENGINE;
	self.predraw = draw_thing;
	if (self.entnum == player_localentnum)
	{
		player = self;
		known_command = servercommandframe;
	}
};

void() CSQC_Ent_Remove =
{
	remove(self);
};

void() CSQC_Input_Frame =
{
	is_steering = input_movevalues != '0 0 0';
};

// The mirror of `SV_RunClientCommand`, for the commands that the server has yet to answer.
void() predict =
{
	local float command;
	local vector wish;

	player.origin = player.known_origin;
	for (command = known_command + 1; command <= clientcommandframe; command++)
	{
		if (!getinputstate(command))
			continue;
		makevectors(input_angles);
		wish = v_forward * input_movevalues_x + v_right * input_movevalues_y;
		wish_z += input_movevalues_z;
		player.origin += wish * input_timelength;
	}
};

void(float width, float height) CSQC_UpdateView =
{
	if (!player)
		return;
	if (is_steering)
		predict();
	getinputstate(clientcommandframe);
	makevectors(input_angles);

	clearscene();
	setproperty(VF_ORIGIN, player.origin + '0 0 22');
	addentities(MASK_ENGINE);
	renderscene();
	drawstring('8 8 0', strcat("Embers: ", ftos(player.embers)), '16 16 0', '1 0.8 0.4', 1, 0);
};
