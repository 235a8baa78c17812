(* What exported proofs rest on. A file gets only the paragraphs that it needs, each with its comment. *)

(* The k-th root, of a number that is not negative. *)
Definition root (k : nat) (x : R) : R :=
  match k with 2%nat => sqrt x | _ => if Rlt_dec 0 x then exp (ln x / INR k) else 0 end.

Definition floor (x : R) : R := IZR (Int_part x).

(* a^b, where 0^0 = 1. A negative base needs an integer exponent. *)
Definition power (a b : R) : R :=
  if Rlt_dec 0 a then exp (b * ln a)
  else if Req_EM_T (floor b) b then powerRZ a (Int_part b) else 0.

(* 1 if P holds, and 0 if not. *)
Definition ind (P : Prop) : R := if ClassicalDedekindReals.sig_not_dec P then 1 else 0.

(* p ln (p/q), which is 0 where p is. *)
Definition relative_entropy (p q : R) : R := p * (ln p - ln q).

(* Signs. Each constructor is a set of them, and [has s a] says that the sign of a is in s. *)
Inductive signs := NONE | NEG | ZERO | POS | NONPOS | NONNEG | NONZERO | ANY.

Definition related (s : signs) (a b : R) : Prop :=
  match s with
  | NONE => a <> a | NEG => a < b | ZERO => a = b | POS => a > b
  | NONPOS => a <= b | NONNEG => a >= b | NONZERO => a <> b | ANY => a = a
  end.

Definition has (s : signs) (a : R) : Prop := related s a 0.

Definition member (c : comparison) (s : signs) : bool :=
  match c, s with
  | _, ANY | Lt, (NEG | NONPOS | NONZERO) | Eq, (ZERO | NONPOS | NONNEG) | Gt, (POS | NONNEG | NONZERO) => true
  | _, _ => false
  end.

Definition such_that (p : comparison -> bool) : signs :=
  match p Lt, p Eq, p Gt with
  | false, false, false => NONE | true, false, false => NEG | false, true, false => ZERO
  | false, false, true => POS | true, true, false => NONPOS | false, true, true => NONNEG
  | true, false, true => NONZERO | true, true, true => ANY
  end.

Definition only (c : comparison) : signs := match c with Lt => NEG | Eq => ZERO | Gt => POS end.

Lemma sign_cases a : exists c, has (only c) a.
Proof. destruct (Rtotal_order a 0) as [|[|]]; [exists Lt | exists Eq | exists Gt]; assumption. Qed.

Lemma has_member {c a} s : has (only c) a -> has s a <-> member c s = true.
Proof.
  destruct c, s; cbv [has related only member]; intros H; split; intros G;
    solve [reflexivity | discriminate G | assumption | lra].
Qed.

Lemma member_such_that c p : member c (such_that p) = p c.
Proof. unfold such_that. destruct c, (p Lt), (p Eq), (p Gt); reflexivity. Qed.

Lemma sign_same s {a b} :
  (a < 0 -> b < 0) -> (a = 0 -> b = 0) -> (a > 0 -> b > 0) -> has s a <-> has s b.
Proof.
  intros L E G. destruct (sign_cases a) as [c A]. assert (B : has (only c) b) by (destruct c; cbv [has only related] in *; auto).
  now rewrite (has_member s A), (has_member s B).
Qed.

Lemma sign_eq s {a b} : has s a -> a = b -> has s b.
Proof. now intros H <-. Qed.

Lemma sign_back s {a b} : has s b -> a = b -> has s a.
Proof. now intros H ->. Qed.

Lemma sign_any a : has ANY a.
Proof. reflexivity. Qed.

Lemma sign_none {a} (P : Prop) : a <> a :> R -> P.
Proof. now intros []. Qed.

Lemma sign_whole p : has POS (IZR (Zpos p)).
Proof. now apply IZR_lt. Qed.

Lemma sign_fraction p q : has POS (IZR (Zpos p) / IZR (Zpos q)).
Proof. apply Rdiv_lt_0_compat; now apply IZR_lt. Qed.

Lemma sign_meet s t {a} : has s a -> has t a -> has (such_that (fun c => member c s && member c t)%bool) a.
Proof. destruct (sign_cases a) as [c A]. rewrite !(has_member _ A), member_such_that. now intros -> ->. Qed.

Lemma sign_widen s t {a} : has s a -> has (such_that (fun c => member c s || member c t)%bool) a.
Proof. destruct (sign_cases a) as [c A]. rewrite !(has_member _ A), member_such_that. now intros ->. Qed.

Definition others (s : signs) : signs := such_that (fun c => negb (member c s)).

Lemma sign_not s a : ~ has s a <-> has (others s) a.
Proof.
  destruct (sign_cases a) as [c A]. unfold others. rewrite !(has_member _ A), member_such_that.
  now destruct (member c s).
Qed.

Lemma sign_split s a {P : Prop} : (has s a -> P) -> (has (others s) a -> P) -> P.
Proof.
  destruct (sign_cases a) as [c A]. unfold others. rewrite !(has_member _ A), member_such_that.
  destruct (member c s); auto.
Qed.

Definition some (p : comparison -> bool) (s : signs) : bool :=
  (member Lt s && p Lt || member Eq s && p Eq || member Gt s && p Gt)%bool.

Lemma some_member c p s : member c s = true -> p c = true -> some p s = true.
Proof. unfold some. destruct c; intros -> ->; cbn; now rewrite ?Bool.orb_true_r. Qed.

Definition image (f : comparison -> comparison -> signs) (s t : signs) : signs :=
  such_that (fun e => some (fun c => some (fun d => member e (f c d)) t) s).

Lemma sign_image f s t {a b r} :
  (forall c d, has (only c) a -> has (only d) b -> has (f c d) r) -> has s a -> has t b -> has (image f s t) r.
Proof.
  intros F. destruct (sign_cases a) as [c A], (sign_cases b) as [d B], (sign_cases r) as [e C].
  generalize (F c d A B). unfold image. rewrite (has_member s A), (has_member t B), !(has_member _ C), member_such_that.
  intros. apply (some_member c); [|apply (some_member d)]; assumption.
Qed.

Definition times : signs -> signs -> signs :=
  image (fun c d => match c, d with Eq, _ | _, Eq => ZERO | Lt, Lt | Gt, Gt => POS | _, _ => NEG end).

Lemma sign_mul s t {a b} : has s a -> has t b -> has (times s t) (a * b).
Proof. apply sign_image. intros [] []; cbv [has related only]; nra. Qed.

Lemma sign_add s t {a b} : has s a -> has t b ->
  has (image (fun c d => match c, d with Eq, e | e, Eq => only e | Lt, Lt => NEG | Gt, Gt => POS | _, _ => ANY end) s t) (a + b).
Proof. apply sign_image. intros [] []; cbv [has related only]; lra. Qed.

Lemma sign_opp s {a} : has s a -> has (times s NEG) (- a).
Proof. intros H. apply (sign_eq _ (sign_mul s NEG (b := -1) H ltac:(cbn; lra))). ring. Qed.

Lemma sign_inv s {a} : has s a -> has s (/ a).
Proof. refine (proj1 (sign_same s (Rinv_lt_0_compat a) _ (Rinv_0_lt_compat a))). intros ->. apply Rinv_0. Qed.

Lemma sign_even s n m {a} : (2 * S n = m)%nat -> has s a ->
  has (image (fun c _ => match c with Eq => ZERO | _ => POS end) s POS) (a ^ m).
Proof.
  intros <- H. refine (sign_image _ s POS _ H (sign_whole 1)). rewrite pow_mult.
  intros [] _ A _; cbv [has related only] in *; [rewrite A; simpl; ring | apply pow_lt; nra ..].
Qed.

Lemma sign_odd s n m {a} : S (2 * n) = m -> has s a -> has s (a ^ m).
Proof.
  intros <-. assert (a <> 0 -> 0 < a ^ (2 * n)) by (intros; rewrite pow_mult; apply pow_lt; nra).
  rewrite <- tech_pow_Rmult. refine (proj1 (sign_same s _ _ _)); intros A; [| rewrite A; ring |]; specialize (H ltac:(lra)); nra.
Qed.

Lemma sign_cancel s {a b} : b > 0 -> has s (a * b) -> has s a.
Proof. intros B. refine (proj2 (sign_same s _ _ _)); nra. Qed.

Lemma sign_strip s {a b} : has s (a * b * a ^ 2) -> has s (a * b).
Proof.
  destruct (Req_dec a 0) as [-> | A]; [intros H; apply (sign_eq s H); ring | apply sign_cancel; nra].
Qed.

Lemma nonzero_factor {a b} : a * b <> 0 -> a <> 0.
Proof. intros H A. apply H. rewrite A. ring. Qed.

Lemma related_sign s a b : related s a b <-> has s (a - b).
Proof. destruct s; cbv [has related]; split; lra. Qed.

Lemma related_not s a b : ~ related s a b <-> has (others s) (a - b).
Proof. now rewrite related_sign, sign_not. Qed.

(* Logic. *)
Lemma or_else {A B : Prop} : (~ A -> B) -> A \/ B.
Proof. destruct (Classical_Prop.classic A); auto. Qed.

Lemma either {A P : Prop} : (A -> P) -> (~ A -> P) -> P.
Proof. destruct (Classical_Prop.classic A); auto. Qed.

Lemma or_rest {A B : Prop} : A \/ B -> ~ A -> B.
Proof. tauto. Qed.

Lemma neither {A B : Prop} : ~ (A \/ B) <-> ~ A /\ ~ B.
Proof. tauto. Qed.

Lemma not_both {A B : Prop} : ~ (A /\ B) <-> (A -> ~ B).
Proof. tauto. Qed.

Lemma not_not {A : Prop} : ~ ~ A <-> A.
Proof. split; [apply Classical_Prop.NNPP | auto]. Qed.

(* Equations. *)
Lemma eq_add {a b c d : R} : a = c -> b = d -> a + b = c + d.
Proof. congruence. Qed.

Lemma eq_sub {a b c d : R} : a = c -> b = d -> a - b = c - d.
Proof. congruence. Qed.

Lemma eq_mul {a b c d : R} : a = c -> b = d -> a * b = c * d.
Proof. congruence. Qed.

Lemma eq_div {a b c d : R} : a = c -> b = d -> a / b = c / d.
Proof. congruence. Qed.

Lemma eq_pow n {a b : R} : a = b -> a ^ n = b ^ n.
Proof. congruence. Qed.

Lemma inverse {b d : R} : b * d = 1 -> / b = d.
Proof. intros H. rewrite <- (Rmult_1_r (/ b)), <- H. field. intros ->. lra. Qed.

Lemma eq_ratio {a b c d : R} : a = c -> b * d = 1 -> a / b = c * d.
Proof. intros -> H. now rewrite <- (inverse H). Qed.

Lemma eq_modulo q {l r} (E : l = r :> R) {a b} : a = b + q * (l - r) -> a = b.
Proof. rewrite E. intros ->. ring. Qed.

Ltac nonzero :=
  repeat apply conj; solve [assumption | match goal with H : _ <> _ |- _ => clear - H; lra end | lra].

(* Exponentials and logarithms. To take a logarithm apart, its argument is written as an exponential. *)
Lemma exp_compare s a b : has s (exp a - exp b) <-> has s (a - b).
Proof.
  symmetry. apply sign_same; intros;
    [generalize (exp_increasing a b) | replace a with b | generalize (exp_increasing b a)]; lra.
Qed.

Lemma ln_compare s {a b} : a > 0 -> b > 0 -> has s (ln a - ln b) <-> has s (a - b).
Proof. intros. now rewrite <- exp_compare, !exp_ln. Qed.

Lemma sign_exp s {a} : has s a -> has s (exp a - 1).
Proof. intros H. rewrite <- exp_0. apply exp_compare. now rewrite Rminus_0_r. Qed.

Lemma sign_ln s {a} : a > 0 -> has s (a - 1) -> has s (ln a).
Proof. intros A H. apply (ln_compare s A Rlt_0_1) in H. now rewrite ln_1, Rminus_0_r in H. Qed.

Lemma log_one : 1 = exp 0.
Proof. now rewrite exp_0. Qed.

Lemma log_atom {a} : a > 0 -> a = exp (ln a).
Proof. intros. now rewrite exp_ln. Qed.

Lemma log_mul {a b u v} : a = exp u -> b = exp v -> a * b = exp (u + v).
Proof. intros -> ->. now rewrite exp_plus. Qed.

Lemma log_div {a b u v} : a = exp u -> b = exp v -> a / b = exp (u - v).
Proof. intros -> ->. unfold Rminus. now rewrite exp_plus, exp_Ropp. Qed.

Lemma log_pow n k {a u} : Z.of_nat n = k -> a = exp u -> a ^ n = exp (IZR k * u).
Proof. intros <- ->. rewrite <- INR_IZR_INZ, <- Rpower_pow by apply exp_pos. unfold Rpower. now rewrite ln_exp. Qed.

Lemma log_eq {a b u v} : b = exp u -> a = b -> u = v -> a = exp v.
Proof. congruence. Qed.

Lemma ln_of {a u} : a = exp u -> ln a = u.
Proof. intros ->. apply ln_exp. Qed.

Lemma exp_of {a u v} : a = exp u -> u = v -> exp v = a.
Proof. congruence. Qed.

Lemma tangent u : exp u >= 1 + u.
Proof. apply Rle_ge, exp_ineq1_le. Qed.

Lemma tangent_strict u : u <> 0 -> exp u > 1 + u.
Proof. apply exp_ineq1. Qed.

Lemma relative_entropy_zero {p} q : p = 0 -> relative_entropy p q = 0.
Proof. intros ->. apply Rmult_0_l. Qed.

(* Roots and powers. *)
Lemma pow_rises n {a b} : 0 <= a < b -> a ^ S n < b ^ S n.
Proof. intros H. induction n; [simpl; lra|]. generalize (pow_le a (S n)). rewrite <- !(tech_pow_Rmult _ (S n)). nra. Qed.

Lemma pow_compare s n {a b} : a >= 0 -> b >= 0 -> has s (a ^ S n - b ^ S n) <-> has s (a - b).
Proof.
  intros. symmetry. apply sign_same; intros;
    [generalize (@pow_rises n a b) | replace a with b | generalize (@pow_rises n b a)]; lra.
Qed.

Lemma root_cases n a : root (S n) a = if Rlt_dec 0 a then exp (ln a / INR (S n)) else 0.
Proof.
  destruct n as [|[|n]]; try reflexivity. unfold root. destruct (Rlt_dec 0 a); [|apply sqrt_neg_0; lra].
  rewrite <- Rpower_sqrt by assumption. unfold Rpower. f_equal. simpl. lra.
Qed.

Lemma root_exp n k {a} : Z.of_nat (S n) = k -> a > 0 -> root (S n) a = exp (ln a / IZR k).
Proof. intros <- H. rewrite root_cases, INR_IZR_INZ. now destruct (Rlt_dec 0 a). Qed.

Lemma log_root n k {a u} : Z.of_nat (S n) = k -> a = exp u -> root (S n) a = exp (u / IZR k).
Proof. intros K ->. now rewrite (root_exp n k K (exp_pos u)), ln_exp. Qed.

Lemma root_nonneg n a : root (S n) a >= 0.
Proof. rewrite root_cases. destruct (Rlt_dec 0 a); [left; apply exp_pos | lra]. Qed.

Lemma root_power n {a} : a >= 0 -> root (S n) a ^ S n = a.
Proof.
  intros H. rewrite root_cases. destruct (Rlt_dec 0 a); [|simpl; lra].
  rewrite (log_pow (S n) _ eq_refl eq_refl), <- INR_IZR_INZ. rewrite <- (exp_ln a) at 2 by assumption.
  f_equal. field. now apply not_0_INR.
Qed.

Lemma root_compare s n {a b} : a >= 0 -> b >= 0 -> has s (a - b ^ S n) -> has s (root (S n) a - b).
Proof. intros A B H. apply (pow_compare s n (root_nonneg n a) B). now rewrite root_power. Qed.

Lemma root_unique n {a b} : b >= 0 -> b ^ S n = a -> root (S n) a = b.
Proof.
  intros B <-. apply Rminus_diag_uniq, (root_compare ZERO); [apply Rle_ge, pow_le; lra | assumption | now apply Rminus_diag_eq].
Qed.

Lemma sign_root s n {a} : a >= 0 -> has s a -> has s (root (S n) a).
Proof.
  intros A H. rewrite <- (Rminus_0_r (root _ _)). apply root_compare; [lra ..|]. apply (sign_eq s H). simpl. ring.
Qed.

Lemma power_exp {a} b : a > 0 -> power a b = exp (b * ln a).
Proof. unfold power. now destruct (Rlt_dec 0 a). Qed.

Lemma Int_part_unique k a : IZR k <= a < IZR k + 1 -> Int_part a = k.
Proof. intros H. unfold Int_part. rewrite <- (tech_up a (k + 1)); [lia | rewrite plus_IZR; lra ..]. Qed.

Lemma power_whole a k : power a (IZR k) = powerRZ a k.
Proof.
  unfold power. destruct (Rlt_dec 0 a); [now rewrite powerRZ_Rpower|].
  unfold floor. rewrite (Int_part_unique k) by lra. now destruct (Req_EM_T _ _).
Qed.

Lemma power_zero a {b} : b = 0 -> power a b = 1.
Proof. intros ->. apply power_whole. Qed.

Lemma power_of_zero {a b} : a = 0 -> b > 0 -> power a b = 0.
Proof.
  intros -> B. unfold power. destruct (Rlt_dec 0 0); [lra|]. destruct (Req_EM_T _ _) as [E|]; [|easy].
  rewrite <- E in B. apply lt_IZR in B. destruct (Int_part b); try easy. apply pow_i, Pos2Nat.is_pos.
Qed.

Lemma power_root n m {a b} : a >= 0 -> b = IZR (Z.of_nat (S m)) / IZR (Z.of_nat (S n)) -> power a b = root (S n) a ^ S m.
Proof.
  intros [A|A] ->.
  - rewrite (power_exp _ A), (log_pow (S m) _ eq_refl (root_exp n _ eq_refl A)). f_equal. unfold Rdiv. ring.
  - rewrite (power_of_zero A), (sign_root ZERO n (or_intror A) A) by apply sign_fraction. simpl. ring.
Qed.

(* Corners and jumps. *)
Lemma abs_right {a} : a >= 0 -> Rabs a = a.
Proof. apply Rabs_right. Qed.

Lemma abs_left {a} : a <= 0 -> Rabs a = - a.
Proof. apply Rabs_left1. Qed.

Lemma max_left {a b} : a - b >= 0 -> Rmax a b = a.
Proof. intros. apply Rmax_left. lra. Qed.

Lemma max_right {a b} : a - b <= 0 -> Rmax a b = b.
Proof. intros. apply Rmax_right. lra. Qed.

Lemma min_left {a b} : a - b <= 0 -> Rmin a b = a.
Proof. intros. apply Rmin_left. lra. Qed.

Lemma min_right {a b} : a - b >= 0 -> Rmin a b = b.
Proof. intros. apply Rmin_right. lra. Qed.

Lemma ind_true {P : Prop} : P -> ind P = 1.
Proof. unfold ind. now destruct (ClassicalDedekindReals.sig_not_dec P). Qed.

Lemma ind_false {P : Prop} : ~ P -> ind P = 0.
Proof. unfold ind. now destruct (ClassicalDedekindReals.sig_not_dec P). Qed.

(* Integers. *)
Definition whole (a : R) : Prop := exists k : Z, a = IZR k.

Lemma whole_IZR k : whole (IZR k).
Proof. now exists k. Qed.

Lemma whole_eq {a b} : whole b -> a = b -> whole a.
Proof. now intros H ->. Qed.

Lemma whole_add {a b} : whole a -> whole b -> whole (a + b).
Proof. intros [k ->] [l ->]. rewrite <- plus_IZR. apply whole_IZR. Qed.

Lemma whole_opp {a} : whole a -> whole (- a).
Proof. intros [k ->]. rewrite <- opp_IZR. apply whole_IZR. Qed.

Lemma whole_sub {a b} : whole a -> whole b -> whole (a - b).
Proof. intros A B. exact (whole_add A (whole_opp B)). Qed.

Lemma whole_mul {a b} : whole a -> whole b -> whole (a * b).
Proof. intros [k ->] [l ->]. rewrite <- mult_IZR. apply whole_IZR. Qed.

Lemma whole_pow n {a} : whole a -> whole (a ^ n).
Proof. intros [k ->]. rewrite pow_IZR. apply whole_IZR. Qed.

Lemma whole_floor a : whole (floor a).
Proof. apply whole_IZR. Qed.

Lemma whole_above {a} : whole a -> a > 0 -> has NONNEG (a - 1).
Proof. intros [k ->] H. apply lt_IZR in H. apply Rge_minus, IZR_ge. lia. Qed.

Lemma floor_below a : a - floor a >= 0.
Proof. unfold floor. generalize (base_Int_part a). lra. Qed.

Lemma floor_above a : floor a + 1 - a > 0.
Proof. unfold floor. generalize (base_Int_part a). lra. Qed.

Lemma floor_unique {a b} : whole b -> a - b >= 0 -> b + 1 - a > 0 -> floor a = b.
Proof. intros [k ->] L U. unfold floor. f_equal. apply Int_part_unique. lra. Qed.

Lemma whole_induction (P : R -> Prop) {a b} : whole a -> whole b -> b - a >= 0 -> P a ->
  (forall n, whole n -> n - a >= 0 -> b - (n + 1) >= 0 -> P n -> P (n + 1)) -> P b.
Proof.
  intros [k ->] [l ->] H first next. assert (L : (k <= l)%Z) by (apply le_IZR; lra).
  enough (G : forall n, (k <= n)%Z -> (n <= l)%Z -> P (IZR n)) by (apply G; lia).
  apply (Z.le_ind (fun n => (n <= l)%Z -> P (IZR n))); [now intros ? ? -> | easy |].
  intros n K IH N. rewrite succ_IZR. generalize (IZR_le _ _ K) (IZR_le _ _ N). rewrite succ_IZR. intros.
  apply next; [apply whole_IZR | lra | lra | apply IH; lia].
Qed.

(* Bounds. *)
Lemma odd_rises n m {a b} : S (2 * n) = m -> a - b >= 0 -> has NONNEG (a ^ m - b ^ m).
Proof.
  intros <-. assert (O : forall c, (- c) ^ S (2 * n) = - c ^ S (2 * n)).
  { intros. rewrite <- !tech_pow_Rmult, !pow_mult. replace ((- c) ^ 2) with (c ^ 2); ring. }
  generalize (pow_incr b a (S (2 * n))) (pow_incr (- a) (- b) (S (2 * n))) (pow_le a (S (2 * n))) (pow_le (- b) (S (2 * n))).
  rewrite !O. cbv [has related]. lra.
Qed.

Lemma atan_compare s a b : has s (atan a - atan b) <-> has s (a - b).
Proof.
  symmetry. apply sign_same; intros;
    [generalize (atan_increasing a b) | replace a with b | generalize (atan_increasing b a)]; lra.
Qed.

Lemma sin_cos a : sin a ^ 2 + cos a ^ 2 - 1 = 0.
Proof. rewrite <- (sin2_cos2 a). unfold Rsqr. ring. Qed.

Lemma sin_of_atan a : sin (atan a) = a / sqrt (1 + a ^ 2).
Proof. now rewrite sin_atan, Rsqr_pow2. Qed.

Lemma cos_of_atan a : cos (atan a) = 1 / sqrt (1 + a ^ 2).
Proof. now rewrite cos_atan, Rsqr_pow2. Qed.

(* Continuity, by the structure of a term. *)
Lemma cont_const c a : continuity_pt (fun _ => c) a.
Proof. now apply continuity_pt_const. Qed.

Lemma cont_id a : continuity_pt (fun x => x) a.
Proof. apply derivable_continuous_pt, derivable_pt_id. Qed.

Lemma cont_add {f g a} : continuity_pt f a -> continuity_pt g a -> continuity_pt (fun x => f x + g x) a.
Proof. apply continuity_pt_plus. Qed.

Lemma cont_sub {f g a} : continuity_pt f a -> continuity_pt g a -> continuity_pt (fun x => f x - g x) a.
Proof. apply continuity_pt_minus. Qed.

Lemma cont_mul {f g a} : continuity_pt f a -> continuity_pt g a -> continuity_pt (fun x => f x * g x) a.
Proof. apply continuity_pt_mult. Qed.

Lemma cont_div {f g a} : continuity_pt f a -> continuity_pt g a -> g a <> 0 -> continuity_pt (fun x => f x / g x) a.
Proof. apply continuity_pt_div. Qed.

Lemma cont_opp {f a} : continuity_pt f a -> continuity_pt (fun x => - f x) a.
Proof. apply continuity_pt_opp. Qed.

Lemma cont_smooth h {f a d} : continuity_pt f a -> derivable_pt_lim h (f a) d -> continuity_pt (fun x => h (f x)) a.
Proof. intros F H. apply (continuity_pt_comp f h _ F), derivable_continuous_pt. now exists d. Qed.

Lemma cont_pow n {f a} : continuity_pt f a -> continuity_pt (fun x => f x ^ n) a.
Proof. intros F. exact (cont_smooth _ F (derivable_pt_lim_pow _ n)). Qed.

Lemma cont_exp {f a} : continuity_pt f a -> continuity_pt (fun x => exp (f x)) a.
Proof. intros F. exact (cont_smooth _ F (derivable_pt_lim_exp _)). Qed.

Lemma cont_sin {f a} : continuity_pt f a -> continuity_pt (fun x => sin (f x)) a.
Proof. intros F. exact (cont_smooth _ F (derivable_pt_lim_sin _)). Qed.

Lemma cont_cos {f a} : continuity_pt f a -> continuity_pt (fun x => cos (f x)) a.
Proof. intros F. exact (cont_smooth _ F (derivable_pt_lim_cos _)). Qed.

Lemma cont_atan {f a} : continuity_pt f a -> continuity_pt (fun x => atan (f x)) a.
Proof. intros F. exact (cont_smooth _ F (derivable_pt_lim_atan _)). Qed.

Lemma cont_ln {f a} : continuity_pt f a -> f a > 0 -> continuity_pt (fun x => ln (f x)) a.
Proof. intros F H. exact (cont_smooth _ F (derivable_pt_lim_ln _ H)). Qed.

Lemma root_slope n {a} : a > 0 -> derivable_pt_lim (root (S n)) a (root (S n) a * (/ a / INR (S n))).
Proof.
  intros A. apply (derivable_pt_lim_locally_ext (fun x => exp (ln x / INR (S n))) _ _ 0 (a + 1)); [lra | |].
  - intros z Z. rewrite root_cases. now destruct (Rlt_dec 0 z).
  - rewrite root_cases. destruct (Rlt_dec 0 a); [|easy].
    exact (derivable_pt_lim_comp _ exp _ _ _ (derivable_pt_lim_div_scal _ _ _ _ (derivable_pt_lim_ln _ A)) (derivable_pt_lim_exp _)).
Qed.

Lemma root_continuous n {a} : a >= 0 -> continuity_pt (root (S n)) a.
Proof.
  intros [A | ->]; [exact (cont_smooth _ (cont_id a) (root_slope n A))|].
  intros e E. exists (e ^ S n). split; [now apply pow_lt|]. intros x [_ X]. change (Rabs (x - 0) < e ^ S n) in X.
  change (Rabs (root (S n) x - root (S n) 0) < e). apply Rabs_def2 in X.
  rewrite (sign_root ZERO n (Rge_refl 0) eq_refl), Rminus_0_r, Rabs_right by apply root_nonneg.
  destruct (Rlt_dec 0 x) eqn:D; [|now rewrite root_cases, D].
  apply Rminus_lt, (root_compare NEG); cbv [has related]; lra.
Qed.

Lemma cont_root n {f a} : continuity_pt f a -> f a >= 0 -> continuity_pt (fun x => root (S n) (f x)) a.
Proof. intros F H. exact (continuity_pt_comp f _ _ F (root_continuous n H)). Qed.

(* x ln x tends to 0, which is also its value in Coq from 0 down. *)
Lemma cont_x_ln_x {f a} : continuity_pt f a -> f a = 0 -> continuity_pt (fun x => f x * ln (f x)) a.
Proof.
  intros F H. apply (continuity_pt_comp f (fun x => x * ln x) _ F). rewrite H.
  intros e E. exists (Rmin 1 (e * e / 4)). split; [apply Rmin_pos; nra|]. intros x [_ X].
  change (Rabs (x - 0) < Rmin 1 (e * e / 4)) in X. change (Rabs (x * ln x - 0 * ln 0) < e).
  apply Rabs_def2 in X. generalize (Rmin_l 1 (e * e / 4)) (Rmin_r 1 (e * e / 4)). intros.
  destruct (Rlt_dec 0 x) as [P|] eqn:D; [|unfold ln at 1; rewrite D; apply Rabs_def1; lra].
  assert (L : ln x < 0) by (rewrite <- ln_1; apply ln_increasing; lra).
  pose (r := exp (ln x / 2)). assert (Q : r * r = x) by (unfold r; rewrite <- exp_plus, <- double_var; now apply exp_ln).
  assert (0 < r) by apply exp_pos. assert (2 * r < e) by nra.
  assert (r * (1 + - (ln x / 2)) <= 1).
  { rewrite <- (Rinv_r r) at 2 by lra. apply Rmult_le_compat_l; [lra|]. unfold r. rewrite <- exp_Ropp. apply exp_ineq1_le. }
  set (l := ln x) in *. clearbody r l. rewrite <- Q. apply Rabs_def1; nra.
Qed.

(* Derivatives, by the structure of a term. *)
Lemma slope_eq {f a d e} : derivable_pt_lim f a d -> d = e -> derivable_pt_lim f a e.
Proof. now intros H <-. Qed.

Lemma slope_const c a : derivable_pt_lim (fun _ => c) a 0.
Proof. apply derivable_pt_lim_const. Qed.

Lemma slope_id a : derivable_pt_lim (fun x => x) a 1.
Proof. apply derivable_pt_lim_id. Qed.

Lemma slope_add {f g a d e} :
  derivable_pt_lim f a d -> derivable_pt_lim g a e -> derivable_pt_lim (fun x => f x + g x) a (d + e).
Proof. apply derivable_pt_lim_plus. Qed.

Lemma slope_sub {f g a d e} :
  derivable_pt_lim f a d -> derivable_pt_lim g a e -> derivable_pt_lim (fun x => f x - g x) a (d - e).
Proof. apply derivable_pt_lim_minus. Qed.

Lemma slope_mul {f g a d e} :
  derivable_pt_lim f a d -> derivable_pt_lim g a e -> derivable_pt_lim (fun x => f x * g x) a (d * g a + f a * e).
Proof. apply derivable_pt_lim_mult. Qed.

Lemma slope_div {f g a d e} : derivable_pt_lim f a d -> derivable_pt_lim g a e -> g a <> 0 ->
  derivable_pt_lim (fun x => f x / g x) a ((d - f a * e / g a) / g a).
Proof. intros F G H. apply (slope_eq (derivable_pt_lim_div _ _ _ _ _ F G H)). unfold Rsqr. now field. Qed.

Lemma slope_opp {f a d} : derivable_pt_lim f a d -> derivable_pt_lim (fun x => - f x) a (- d).
Proof. apply derivable_pt_lim_opp. Qed.

Lemma slope_pow n k {f a d} : Z.of_nat (S n) = k -> derivable_pt_lim f a d ->
  derivable_pt_lim (fun x => f x ^ S n) a (IZR k * f a ^ n * d).
Proof. intros <- F. rewrite <- INR_IZR_INZ. exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_pow _ (S n))). Qed.

Lemma slope_exp {f a d} : derivable_pt_lim f a d -> derivable_pt_lim (fun x => exp (f x)) a (exp (f a) * d).
Proof. intros F. exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_exp _)). Qed.

Lemma slope_sin {f a d} : derivable_pt_lim f a d -> derivable_pt_lim (fun x => sin (f x)) a (cos (f a) * d).
Proof. intros F. exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_sin _)). Qed.

Lemma slope_cos {f a d} : derivable_pt_lim f a d -> derivable_pt_lim (fun x => cos (f x)) a (- sin (f a) * d).
Proof. intros F. exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_cos _)). Qed.

Lemma slope_atan {f a d i} : derivable_pt_lim f a d -> (1 + f a ^ 2) * i = 1 -> derivable_pt_lim (fun x => atan (f x)) a (i * d).
Proof. intros F I. rewrite <- (inverse I). exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_atan _)). Qed.

Lemma slope_ln {f a d i} : derivable_pt_lim f a d -> f a > 0 -> f a * i = 1 -> derivable_pt_lim (fun x => ln (f x)) a (i * d).
Proof. intros F H I. rewrite <- (inverse I). exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_ln _ H)). Qed.

Lemma slope_root n k r {f a d i} : Z.of_nat (S n) = k -> derivable_pt_lim f a d -> f a > 0 -> f a * i = 1 ->
  root (S n) (f a) = r -> derivable_pt_lim (fun x => root (S n) (f x)) a (r * (i / IZR k) * d).
Proof.
  intros <- F H I <-. rewrite <- (inverse I), <- INR_IZR_INZ. exact (derivable_pt_lim_comp _ _ _ _ _ F (root_slope n H)).
Qed.

(* The mean value theorem. *)
Definition slope_has (s : signs) (f : R -> R) (a : R) : Prop := exists d, derivable_pt_lim f a d /\ has s d.

Lemma slope_sign s {f a d} : derivable_pt_lim f a d -> has s d -> slope_has s f a.
Proof. now exists d. Qed.

Lemma slope_continuous {f a d} : derivable_pt_lim f a d -> continuity_pt f a.
Proof. exact (cont_smooth f (cont_id a)). Qed.

Lemma mean_value_point f a b : a < b -> continuity_pt f a -> continuity_pt f b ->
  (forall t, a < t < b -> exists d, derivable_pt_lim f t d) ->
  exists t d, a < t < b /\ derivable_pt_lim f t d /\ f b - f a = (b - a) * d.
Proof.
  intros L A B D. assert (P : forall t, a < t < b -> derivable_pt f t).
  { intros t T. apply Coquelicot.Derive.ex_derive_Reals_0. destruct (D t T) as [d H]. exists d. now apply Coquelicot.Derive.is_derive_Reals. }
  destruct (MVT f id a b P (fun t _ => derivable_pt_id t) L) as (t & T & E).
  - intros t [[U | <-] [V | ->]]; try assumption. apply derivable_continuous_pt, P. now split.
  - intros t _. apply cont_id.
  - exists t, (derive_pt f t (P t T)). rewrite derive_pt_id in E. unfold id in E.
    split; [|split]; [assumption | now apply (derive_pt_eq_1 _ _ _ (P t T)) | lra].
Qed.

Lemma mean_value p s f {a b} : has p (b - a) -> b - a >= 0 -> continuity_pt f a -> continuity_pt f b ->
  (forall t, t - a > 0 -> b - t > 0 -> slope_has s f t) -> s <> NONE ->
  has (times p s) (f b - f a).
Proof.
  intros P [L|E] A B D S.
  - destruct (mean_value_point f a b) as (t & d & T & F & ->); [lra | easy | easy | |].
    + intros t T. destruct (D t) as (d & F & _); [lra .. | now exists d].
    + destruct (D t) as (e & G & H); [lra ..|]. rewrite (uniqueness_limite _ _ _ _ F G). now apply sign_mul.
  - assert (exists d, has s d) as [d H] by (destruct s; [easy | exists (-1) | exists 0 | exists 1 | exists 0 | exists 0 | exists 1 | exists 0]; cbv [has related]; lra).
    apply (sign_eq _ (sign_mul p s P H)). replace b with a by lra. ring.
Qed.

Lemma cancel_left s a b : has s (a - b + b) -> has s a.
Proof. intros H. apply (sign_eq s H). ring. Qed.

Lemma cancel_right s a b : has s (- (b - a) + b) -> has s a.
Proof. intros H. apply (sign_eq s H). ring. Qed.

Lemma concave s f g {a b x} : x - a >= 0 -> b - x >= 0 -> continuity_pt f a -> continuity_pt f b ->
  (forall t, t - a > 0 -> b - t > 0 -> derivable_pt_lim f t (g t) /\ slope_has NONPOS g t) ->
  s = POS \/ s = NONNEG -> has s (f a) -> has s (f b) -> has s (f x).
Proof.
  intros [U|U] [V|V] A B D S FA FB; try (replace x with a by lra; assumption); [|now replace x with b by lra].
  assert (F : forall t, a < t < b -> derivable_pt_lim f t (g t)) by (intros; apply D; lra).
  assert (G : forall t, a < t < b -> continuity_pt g t).
  { intros t T. destruct (D t) as (_ & d & H & _); [lra ..|]. exact (slope_continuous H). }
  assert (X : continuity_pt f x) by (apply (slope_continuous (F x ltac:(lra)))).
  destruct (mean_value_point f a x) as (u & d & Hu & Du & Eu); [lra | easy | easy | intros t T; exists (g t); apply F; lra |].
  destruct (mean_value_point f x b) as (v & e & Hv & Dv & Ev); [lra | easy | easy | intros t T; exists (g t); apply F; lra |].
  assert (M : has (times POS NONPOS) (g v - g u)).
  { apply mean_value; [cbv [has related]; lra | lra | apply G; lra | apply G; lra | intros; apply D; lra | discriminate]. }
  change (g v - g u <= 0) in M.
  rewrite (uniqueness_limite _ _ _ _ (F u ltac:(lra)) Du), (uniqueness_limite _ _ _ _ (F v ltac:(lra)) Dv) in M.
  assert (f x >= f a \/ f x >= f b) by (destruct (Rle_dec 0 d); [left | right]; nra).
  destruct S as [-> | ->]; cbv [has related] in *; lra.
Qed.
