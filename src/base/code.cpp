#include "base/code.h"

#include <string_view>
#include <utility>

namespace sheaf {
namespace {

constexpr std::pair<Code, std::string_view> kCodeNames[] = {
    {Code::kInternalError, "InternalError"},
    {Code::kBadValue, "BadValue"},
    {Code::kNoSuchKey, "NoSuchKey"},
    {Code::kHostUnreachable, "HostUnreachable"},
    {Code::kFailedToParse, "FailedToParse"},
    {Code::kUserNotFound, "UserNotFound"},
    {Code::kUnsupportedFormat, "UnsupportedFormat"},
    {Code::kUnauthorized, "Unauthorized"},
    {Code::kTypeMismatch, "TypeMismatch"},
    {Code::kOverflow, "Overflow"},
    {Code::kInvalidLength, "InvalidLength"},
    {Code::kProtocolError, "ProtocolError"},
    {Code::kAuthenticationFailed, "AuthenticationFailed"},
    {Code::kIllegalOperation, "IllegalOperation"},
    {Code::kEmptyArrayOperation, "EmptyArrayOperation"},
    {Code::kInvalidBSON, "InvalidBSON"},
    {Code::kAlreadyInitialized, "AlreadyInitialized"},
    {Code::kNamespaceNotFound, "NamespaceNotFound"},
    {Code::kIndexNotFound, "IndexNotFound"},
    {Code::kPathNotViable, "PathNotViable"},
    {Code::kNonExistentPath, "NonExistentPath"},
    {Code::kInvalidPath, "InvalidPath"},
    {Code::kRoleNotFound, "RoleNotFound"},
    {Code::kFileNotOpen, "FileNotOpen"},
    {Code::kFileStreamFailed, "FileStreamFailed"},
    {Code::kConflictingUpdateOperators, "ConflictingUpdateOperators"},
    {Code::kFileAlreadyOpen, "FileAlreadyOpen"},
    {Code::kCursorNotFound, "CursorNotFound"},
    {Code::kNamespaceExists, "NamespaceExists"},
    {Code::kMaxTimeMSExpired, "MaxTimeMSExpired"},
    {Code::kDollarPrefixedFieldName, "DollarPrefixedFieldName"},
    {Code::kInvalidIdField, "InvalidIdField"},
    {Code::kNotSingleValueField, "NotSingleValueField"},
    {Code::kInvalidDBRef, "InvalidDBRef"},
    {Code::kEmptyFieldName, "EmptyFieldName"},
    {Code::kDottedFieldName, "DottedFieldName"},
    {Code::kCommandNotFound, "CommandNotFound"},
    {Code::kImmutableField, "ImmutableField"},
    {Code::kCannotCreateIndex, "CannotCreateIndex"},
    {Code::kIndexAlreadyExists, "IndexAlreadyExists"},
    {Code::kInvalidOptions, "InvalidOptions"},
    {Code::kInvalidNamespace, "InvalidNamespace"},
    {Code::kNoReplicationEnabled, "NoReplicationEnabled"},
    {Code::kUnknownReplWriteConcern, "UnknownReplWriteConcern"},
    {Code::kIndexOptionsConflict, "IndexOptionsConflict"},
    {Code::kIndexKeySpecsConflict, "IndexKeySpecsConflict"},
    {Code::kShutdownInProgress, "ShutdownInProgress"},
    {Code::kGraphContainsCycle, "GraphContainsCycle"},
    {Code::kOperationFailed, "OperationFailed"},
    {Code::kUnsatisfiableWriteConcern, "UnsatisfiableWriteConcern"},
    {Code::kWriteConflict, "WriteConflict"},
    {Code::kCommandNotSupported, "CommandNotSupported"},
    {Code::kConflictingOperationInProgress, "ConflictingOperationInProgress"},
    {Code::kDocumentValidationFailure, "DocumentValidationFailure"},
    {Code::kExceededMemoryLimit, "ExceededMemoryLimit"},
    {Code::kViewDepthLimitExceeded, "ViewDepthLimitExceeded"},
    {Code::kCommandNotSupportedOnView, "CommandNotSupportedOnView"},
    {Code::kOptionNotSupportedOnView, "OptionNotSupportedOnView"},
    {Code::kInvalidPipelineOperator, "InvalidPipelineOperator"},
    {Code::kCannotIndexParallelArrays, "CannotIndexParallelArrays"},
    {Code::kQueryPlanKilled, "QueryPlanKilled"},
    {Code::kInvalidIndexSpecificationOption, "InvalidIndexSpecificationOption"},
    {Code::kCannotBuildIndexKeys, "CannotBuildIndexKeys"},
    {Code::kQueryFeatureNotAllowed, "QueryFeatureNotAllowed"},
    {Code::kTransactionTooOld, "TransactionTooOld"},
    {Code::kCursorKilled, "CursorKilled"},
    {Code::kNotImplemented, "NotImplemented"},
    {Code::kConversionFailure, "ConversionFailure"},
    {Code::kNoSuchTransaction, "NoSuchTransaction"},
    {Code::kTransactionCommitted, "TransactionCommitted"},
    {Code::kTransactionTooLarge, "TransactionTooLarge"},
    {Code::kTooManyLogicalSessions, "TooManyLogicalSessions"},
    {Code::kOperationNotSupportedInTransaction, "OperationNotSupportedInTransaction"},
    {Code::kIndexBuildAborted, "IndexBuildAborted"},
    {Code::kNoQueryExecutionPlans, "NoQueryExecutionPlans"},
    {Code::kQueryExceededMemoryLimitNoDiskUseAllowed, "QueryExceededMemoryLimitNoDiskUseAllowed"},
    {Code::kDataCorruptionDetected, "DataCorruptionDetected"},
    {Code::kMechanismUnavailable, "MechanismUnavailable"},
    {Code::kCannotConvertIndexToUnique, "CannotConvertIndexToUnique"},
    {Code::kBSONObjectTooLarge, "BSONObjectTooLarge"},
    {Code::kDuplicateKey, "DuplicateKey"},
    {Code::kInterrupted, "Interrupted"},
    {Code::kMergeStageNoMatchingDocument, "MergeStageNoMatchingDocument"},
    {Code::kOutOfDiskSpace, "OutOfDiskSpace"},
    {Code::kIDLFailedToParse, "IDLFailedToParse"},
    {Code::kIDLUnknownField, "IDLUnknownField"},
};

}  // namespace

std::string code_name(Code code) {
  for (const auto& [candidate, name] : kCodeNames) {
    if (candidate == code) {
      return std::string(name);
    }
  }
  return "Location" + std::to_string(std::to_underlying(code));
}

}  // namespace sheaf
