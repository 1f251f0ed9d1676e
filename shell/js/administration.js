// The methods of `db` for users, running operations and the server.

const { refuse, requireDocument } = require('errors.js');

exports.methods = {
  version() { return this.serverBuildInfo().version; },
  serverBuildInfo() { return this.adminCommand('buildInfo'); },
  serverStatus(options) { return this.adminCommand({ serverStatus: 1, ...options }); },
  hostInfo() { return this.adminCommand('hostInfo'); },
  hello() { return this.runCommand('hello'); },
  isMaster() { return this.runCommand('isMaster'); },
  listCommands() { return this.runCommand('listCommands').commands; },

  /** Takes a filter on the operations, or `true` to include idle connections. */
  currentOp(filter = {}) {
    return this.adminCommand({ currentOp: 1, ...filter === true ? { $all: true } : filter });
  },

  killOp(id) {
    return this.adminCommand({ killOp: 1, op: id });
  },

  /** Level 0 is off, 1 records slow operations and 2 records all. `options` may be `slowms`. */
  setProfilingLevel(level, options) {
    if (![0, 1, 2].includes(level)) refuse('the profiling level is 0, 1 or 2');
    return this.runCommand({
      profile: level, ...typeof options === 'number' ? { slowms: options } : options,
    });
  },

  getProfilingStatus() { return this.runCommand({ profile: -1 }); },
  getProfilingLevel() { return this.getProfilingStatus().was; },

  createUser(description, writeConcern) {
    const { user, ...rest } = requireDocument(description, 'the user');
    return this.runCommand({ createUser: user, ...rest, ...writeConcern && { writeConcern } });
  },

  updateUser(user, changes, writeConcern) {
    return this.runCommand({ updateUser: user, ...changes, ...writeConcern && { writeConcern } });
  },

  changeUserPassword(user, pwd) { return this.updateUser(user, { pwd }); },
  dropUser(user) { return this.runCommand({ dropUser: user }); },
  dropAllUsers() { return this.runCommand('dropAllUsersFromDatabase'); },
  getUsers(options) { return this.runCommand({ usersInfo: 1, ...options }); },
  getRoles(options) { return this.runCommand({ rolesInfo: 1, ...options }); },

  getUser(user, options) {
    return this.runCommand({ usersInfo: user, ...options }).users[0] ?? null;
  },

  grantRolesToUser(user, roles) {
    return this.runCommand({ grantRolesToUser: user, roles });
  },

  revokeRolesFromUser(user, roles) {
    return this.runCommand({ revokeRolesFromUser: user, roles });
  },

  /** Takes a name and a password, or `{user, pwd}`. It asks for a password that is left out. */
  auth(name, password) {
    const { user, pwd } = typeof name === 'string' ? { user: name, pwd: password } : name ?? {};
    if (!user) refuse('auth takes a user and a password');
    this._mongo._logIn(this._name, user, pwd ?? native.readPassword());
    return { ok: 1 };
  },

  logout() {
    this._mongo._logIn();
    return { ok: 1 };
  },
};
