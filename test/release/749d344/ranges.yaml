# Written by `cpod calibrate`. Editing a value would void the promise, so none loads.
format: cpod-margins
version: 2
promise: A detected car lies inside its safety box with probability at least 90%. That holds for an object
  drawn at random from a new frame that has any.
labels: given
not_covered:
- 'Other data than the calibration''s: new frames must come from the same distribution, and the calibration
  frames must not have trained, tuned or quantized the detector.'
- Objects that the detector misses, and boxes that match no object at IoU 0.5.
- Any part of the data taken alone, such as one size, night, rain or one place.
- 'The share of all objects pooled: each frame counts once.'
- 'This one calibration: the promise is an average over calibration sets.'
- Another resolution than the calibration's, which was not recorded.
exact: true
exactness: Exact, given that the frames are independent of each other. That rests on your word, --frames
  stills.
more_recordings_needed: 0
method:
  level: box
  combine: max
  two_sided: false
  unit: frame
  block_seconds: null
  confidence: null
  beta: 0.0
  loss: objects
  min_height: 0.0
  match_iou: 0.5
  seed: 0
  horizon_ms: 0.0
  memory_ms: 0.0
  match_classes: same
  teacher: null
detector:
  score_threshold: 0.5
  kind: recorded
  name: simulated
resolutions: []
frames: 200
recordings: 1
is_video: false
classes:
  car:
    truths: 200
    matched: 200
    samples: 200
    units: 200
    score: multiplicative
    band_edges: []
    rules:
    - alpha: 0.1
      promise: A detected car lies inside its safety box with probability at least 90%. That holds for
        an object drawn at random from a new frame that has any.
      score_threshold: 0.5
      quantiles:
      - [0.10811, 0.10811, 0.10811, 0.10811]
      paper_px: [15.667358, 1.005339, 19.656019, 9.258891]
      luck: [0.8637, 0.9327]
    shape: null
adaptive: null
drift:
  statement: Stills show nothing of how video varies. The monitor only advises, and the promise stays
    on. To bound its false alarms it needs 9 more hours of clean driving. Add bags without labels; a recording
    counts for an hour at most.
  features:
  - count
  - score
  - size
  mean: [0.6931471805599453, 0.7976685085808605, 4.706703200501958]
  deviation: [0.01, 0.10833808067559839, 0.42847727126607227]
  window: 20
  level: 1.9536464467399803
  score_threshold: 0.5
  slow_window: 0
  slow_deviation: []
  only_advises: true
ground:
  promise: 'A detected car is no nearer than its distance bound with probability at least 90%. That holds
    for each range or kind of cut-off box by itself, for an object drawn at random from a new frame that
    has any. With too few labels, a car gets a cruder bound and no promise if it is: 20 to 40 m; beyond
    40 m; cut off at the side; cut off at the top or bottom; cut off at the corner.'
  alpha: 0.1
  lens:
    size: [2000, 800]
    focal: [700.0, 700.0]
    centre: [1000.0, 100.0]
    distortion_model: plumb_bob
    distortion: []
  height: 1.5
  pitch: 0.0
  roll: 0.0
  tolerance_deg:
    car: 0.3831243935092008
  ranges:
    car:
      typical_height: 1.5
      edges: [10.0, 20.0, 40.0]
      bands:
      - share: 0.8957499308454816
        inward_m: null
        by_a_weaker_unit: false
      - share: 0.7466109844345387
        inward_m: null
        by_a_weaker_unit: false
      - null
      - null
      cut_off: {}
tracking: null
curves:
  car:
    coordinate:
      score: multiplicative
      points:
      - [0.01, 0.5, 0.100485, 0.012173, 0.133495, 0.070543]
      - [0.02, 0.5, 0.092806, 0.010903, 0.127221, 0.062479]
      - [0.05, 0.5, 0.084518, 0.005229, 0.11381, 0.055672]
      - [0.1, 0.5, 0.078589, -0.00618, 0.10811, 0.046382]
      - [0.15, 0.5, 0.070986, -0.011508, 0.105032, 0.040937]
      - [0.2, 0.5, 0.067362, -0.015239, 0.099791, 0.036486]
      - [0.3, 0.5, 0.057944, -0.021272, 0.093875, 0.031891]
      - [0.4, 0.5, 0.052573, -0.026341, 0.089374, 0.025136]
      - [0.5, 0.5, 0.047689, -0.030031, 0.08582, 0.019844]
      - [0.6, 0.5, 0.043369, -0.034472, 0.079424, 0.014984]
      - [0.7, 0.5, 0.037779, -0.039924, 0.072321, 0.009439]
      - [0.8, 0.5, 0.03202, -0.04486, 0.067017, 0.001773]
      - [0.9, 0.5, 0.025693, -0.055757, 0.057874, -0.006762]
    box:
      score: multiplicative
      points:
      - [0.01, 0.5, 0.133495, 0.133495, 0.133495, 0.133495]
      - [0.02, 0.5, 0.127221, 0.127221, 0.127221, 0.127221]
      - [0.05, 0.5, 0.11381, 0.11381, 0.11381, 0.11381]
      - [0.1, 0.5, 0.10811, 0.10811, 0.10811, 0.10811]
      - [0.15, 0.5, 0.105032, 0.105032, 0.105032, 0.105032]
      - [0.2, 0.5, 0.09987, 0.09987, 0.09987, 0.09987]
      - [0.3, 0.5, 0.09471, 0.09471, 0.09471, 0.09471]
      - [0.4, 0.5, 0.090135, 0.090135, 0.090135, 0.090135]
      - [0.5, 0.5, 0.086698, 0.086698, 0.086698, 0.086698]
      - [0.6, 0.5, 0.080828, 0.080828, 0.080828, 0.080828]
      - [0.7, 0.5, 0.075258, 0.075258, 0.075258, 0.075258]
      - [0.8, 0.5, 0.068473, 0.068473, 0.068473, 0.068473]
      - [0.9, 0.5, 0.062541, 0.062541, 0.062541, 0.062541]
    image:
      score: additive
      points:
      - [0.01, 0.5, 22.654672, 22.654672, 22.654672, 22.654672]
      - [0.02, 0.5, 20.070133, 20.070133, 20.070133, 20.070133]
      - [0.05, 0.5, 17.815451, 17.815451, 17.815451, 17.815451]
      - [0.1, 0.5, 16.559209, 16.559209, 16.559209, 16.559209]
      - [0.15, 0.5, 15.687097, 15.687097, 15.687097, 15.687097]
      - [0.2, 0.5, 14.77164, 14.77164, 14.77164, 14.77164]
      - [0.3, 0.5, 13.229213, 13.229213, 13.229213, 13.229213]
      - [0.4, 0.5, 11.775898, 11.775898, 11.775898, 11.775898]
      - [0.5, 0.5, 10.54458, 10.54458, 10.54458, 10.54458]
      - [0.6, 0.5, 9.086947, 9.086947, 9.086947, 9.086947]
      - [0.7, 0.5, 7.805075, 7.805075, 7.805075, 7.805075]
      - [0.8, 0.5, 6.087108, 6.087108, 6.087108, 6.087108]
      - [0.9, 0.5, 4.734529, 4.734529, 4.734529, 4.734529]
source:
  bags:
  - in_3d
  skipped_bags: {}
  class_map: {}
  frame_sketch: 02bfac6157033c131c5e03b817bd73041cdd348c04ad7d7c8b06af8c1390077bf3836809a7f14c4a09d1cd3567
    09eaf691680a6861591d0add18932d0ade4b22690afe8207e20c5cc925c00d032240580dd0fc5ccd0edb439225 10125bf19f10557f60201123d49b6511a19e8556135775d2e81448fa023314cc18b44616cebc74f017c0519902
    1b75cb62941c311d3057211265f50d2120ad4be92352b4cb222357d0fed3260bb9b03027d02cc5b128846970c2 28f20b49412a5e9060212a88f2a4142fc4b0101a2fd96cb3df3058353dd030fdf0d7e831b3d9fb1131e1dc2552
    329e29c71e335fcc3a1733b07ab4be353585cdb7391b8e55b23a39aea8d63a63a9919d3a6674e05b3a6726944d 3d1dd998943eefe9c73941322b7f1641b357cfed4201f68207421a2bf46e42ee9c7710439bdd2b024434677de6
    46747ad24d46d19dfd3446d693985846fd6d0d6f4715a8a0dc487cee6b1a4a918305cc4b55b32df94b82b897eb 4bccf1e67f4ccf9b5ab84f2632efb14f8318eaf7508e3da75e5242cda4405317dbd6d75454f29ca25498252d02
    56015d1d8957f91637b55a502270ff5c590b54b75f22758fe55f92345af460f2aa6c956171c391506748ff653e 68b167eaf96b0735ea706be29573ec6bf8603d716e4d9ea4d4712fc1f7b471ad3b9bda75ebcee74775fa994631
    771ac92c34792e8f1f3079727736f27ba2d91f007c45a499a97ceef0573d7ed36a7d377fa6c07a797fbd58635c 80a1793ff080b6163b9f83539340f4850ce1b85c891b0430f58a4c03fefe8b0bbfe6df8c3857ce688c5dbb6f54
    8d8c6ede538e27a6e59491d296f298927e0df5ec93f3fbea6d9632e24330971314936d979eb544a197b8fee46e 98b907ae3a9b8eb5e33f9c9155ba4f9ea22a68159f4609b7f1a2491ed509a3fe6b8f10a42452b514a43ad3cb83
    a4844ca941a677a97d07a9500b61f4a95cf0d076a9d5099e4fab7182cc40ace44bb882acfcd7b17cae6ff19382 aee5bcb852b255e070d8b312b8af53b45f78cd2cb8971e38deb959d5de6dbaf78414d1bb724bc9aebbaeb3ccd4
    bc9dc75a57bcbbc66e21bf328b8e16c02e79253cc048617cefc0eb569207c176278a58c348e7e542c36c1ae3a2 c3c374a7e7c649012042c66c66b3bec999101ee5cf8cd16081cfb96cf770cfddff0948cfefbd2daad01918f27f
    d1f9c334ddd2fd07a133d4655cbeded46d3849f0d5fd5b2215d796266c6ad87320e8aed93e99c8add9c57b9d87 d9f3ec2289dd8da87d41e11d8bccf3e1e5a5d2c6e412341c41e6e757b5dbf12ff4bda5f2f5d64745f4575cbbc5
    f4a29b335cf4b5312fddf542b464b3f5e95e305cf64fe4ace2f87b3dcdc5fba861ecd0fdf57eaabcfedc69fef3 ff9f7bf7d8fff25dadd9
  detector_classes:
  - car
  unlabelled_bags: []
  silent_frames: 0
  left_out: {}
  labels_from: the bags' label topic
  checksums:
  - of: bag
    name: in_3d/in_3d.db3
    sha256: 18a50d9b905d9216017bf4f25440c0378eb2991f2ddbb30779b18f37ca2e5792
  - of: labels
    name: as read
    sha256: ec7c6f746c70258093fd8d8f5709b9c468b7daace5a3281648a2eecd9a76b1e5
  held_out: ''
  boxes_in: ''
  compression: {}
checksum: sha256:3d644f40a828c8d618372806a2cfe84fa371a779a5e7772180d900a087749b3f
