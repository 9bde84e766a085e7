package learn

// Adapt sets out to w − μ∇J(w), with the round's step size and local steps.
// It may be given w itself as out.
func (o *Options) Adapt(s *Step, cost Cost, w, out Mat) error {
	direction := s.Scratch(w.Dim)
	if err := o.Direction(s, cost, w, direction); err != nil {
		return err
	}
	out.AddScaled(w, -o.StepSizeAt(s.Round), direction)
	return nil
}

// Direction writes to out the gradient at w or, with local steps, the sum of
// the gradients along them. Either way, w − μ·out is where they end.
func (o *Options) Direction(s *Step, cost Cost, w, out Mat) error {
	if err := cost.Gradient(s, w, out); err != nil || o.LocalSteps <= 1 {
		return err
	}
	return o.addLocalSteps(s, cost, w, out)
}

func (o *Options) addLocalSteps(s *Step, cost Cost, w, out Mat) error {
	at, gradient := s.Scratch(w.Dim), s.Scratch(w.Dim)
	mu, used := o.StepSizeAt(s.Round), s.used
	for range o.LocalSteps - 1 {
		s.Draw++
		s.used = used // the last gradient's scratch memory is free again
		at.AddScaled(w, -mu, out)
		if err := cost.Gradient(s, at, gradient); err != nil {
			return err
		}
		out.AddScaled(out, 1, gradient)
	}
	return nil
}
