// The errors of the shell's API, under the names that MongoDB's shell gives them.

class NamedError extends Error {
  get name() {
    return this.constructor.name;
  }
}

/** A command's failure, or that of one statement in it. It has all the fields of the reply. */
class MongoServerError extends NamedError {
  constructor(failure) {
    super(failure.errmsg ?? 'the command failed');
    Object.assign(this, failure);
    this.errorResponse = failure;
  }

  hasErrorLabel(label) {
    return this.errorLabels?.includes(label) ?? false;
  }
}

/** `result` counts the statements that did succeed. */
class MongoBulkWriteError extends MongoServerError {
  constructor(writeErrors, result) {
    super(writeErrors[0]);
    Object.assign(this, result, { writeErrors, result });
  }
}

class MongoInvalidArgumentError extends NamedError {}
class BSONError extends NamedError {}

function refuse(message) {
  throw new MongoInvalidArgumentError(message);
}

function checkReply(reply) {
  if (!reply.ok) throw new MongoServerError(reply);
  if (reply.writeConcernError) throw new MongoServerError(reply.writeConcernError);
  return reply;
}

/** Gives what `action` does, or `otherwise` if it meets a collection that does not exist. */
function unlessAbsent(action, otherwise) {
  try {
    return action();
  } catch (error) {
    if (error.codeName !== 'NamespaceNotFound') throw error;
    return otherwise;
  }
}

function requireDocument(value, role) {
  if (value === null || typeof value !== 'object' || Array.isArray(value) ||
      Object.getPrototypeOf(value)?._bsontype) {
    refuse(`${role} must be a document, such as {}`);
  }
  return value;
}

Object.assign(exports, {
  BSONError,
  MongoBulkWriteError,
  MongoServerError,
  checkReply,
  refuse,
  requireDocument,
  unlessAbsent,
});
