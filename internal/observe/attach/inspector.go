package attach

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/tuneloop/tuneloop/internal/observe/kernel"
)

// An inspector is a session with that of one process.
type inspector struct {
	conn *websocket.Conn
	sent int
}

// connect takes an address that is known to be the process's own.
func connect(ctx context.Context, pid int, address netip.AddrPort) (*inspector, error) {
	if address.Addr().IsUnspecified() {
		address = netip.AddrPortFrom(usualInspector.Addr(), address.Port())
	}
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return kernel.InNetworkOf(pid, func() (net.Conn, error) { return new(net.Dialer).DialContext(ctx, network, address.String()) })
	}
	client := &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}, Timeout: heldPatience}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address.String()+"/json/list", nil)
	if err != nil {
		return nil, err
	}
	answer, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	var targets []struct{ ID string }
	if err := json.NewDecoder(io.LimitReader(answer.Body, 1<<20)).Decode(&targets); err != nil || len(targets) == 0 {
		return nil, fmt.Errorf("what listens on port %d is not its inspector, or does not publish its ID; start it with another --inspect-port, or under tuneloop watch", address.Port())
	}
	//nolint:bodyclose // Dial closes it
	conn, _, err := websocket.Dial(ctx, "ws://"+address.String()+"/"+url.PathEscape(targets[0].ID), &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{DialContext: dial}}})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(1 << 20)
	return &inspector{conn: conn}, nil
}

// A remoteValue is what some code gave.
type remoteValue struct {
	ObjectID    string
	Value       any
	Description string
}

func (i *inspector) send(ctx context.Context, method string, params map[string]any) error {
	i.sent++
	return wsjson.Write(ctx, i.conn, map[string]any{"id": i.sent, "method": method, "params": params})
}

func (i *inspector) call(ctx context.Context, method string, params map[string]any) (remoteValue, error) {
	var answer struct {
		ID     int
		Error  *struct{ Message string }
		Result struct {
			Result           remoteValue
			ExceptionDetails *struct{}
		}
	}
	err := i.send(ctx, method, params)
	for err == nil && answer.ID != i.sent {
		err = wsjson.Read(ctx, i.conn, &answer)
	}
	switch value := answer.Result.Result; {
	case err != nil:
		return value, err
	case answer.Error != nil:
		return value, errors.New(answer.Error.Message)
	case answer.Result.ExceptionDetails != nil:
		first, _, _ := strings.Cut(value.Description, "\n")
		return value, errors.New(first)
	}
	return answer.Result.Result, nil
}

// leave ends the session. If it is to, it also closes the inspector. That waits for the session's end, so no answer is awaited.
func (i *inspector) leave(ctx context.Context, closes bool) {
	if closes {
		_ = i.send(ctx, "Runtime.evaluate", map[string]any{"expression": "process._debugEnd()"}) // the caller sees whether it has closed
	}
	_ = i.conn.CloseNow()
}
