// Package logs carries every role's zap logs to the terminal and the run folder.
package logs

import (
	"io"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// The roles that log.
const (
	Agent       = "agent"
	Coordinator = "coordinator"
	Observer    = "observer"
	Broker      = "broker"
)

// New returns a logger that writes JSON lines to w.
func New(w io.Writer, run, role string) *zap.Logger {
	encoder := zapcore.NewJSONEncoder(zapcore.EncoderConfig{
		TimeKey: "time", LevelKey: "level", MessageKey: "message",
		EncodeTime: zapcore.RFC3339NanoTimeEncoder, EncodeLevel: zapcore.LowercaseLevelEncoder, EncodeDuration: zapcore.StringDurationEncoder,
	})
	return zap.New(zapcore.NewCore(encoder, zapcore.AddSync(w), zap.DebugLevel)).With(zap.String("run", run), zap.String("role", role))
}
